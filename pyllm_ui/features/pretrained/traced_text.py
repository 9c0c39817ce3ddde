"""The visitor's pretrained model at work on their text: choosing it, and its one traced pass."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeVar

import streamlit as st

from pyllm_core.experiments import choose_device, reading
from pyllm_core.experiments.reading_results import ModelTrace
from pyllm_core.nn.model import LanguageModel
from pyllm_core.pretrained import Tokens, Vocabulary
from pyllm_core.spec import Cost, Refusal
from pyllm_core.text.formats import visible
from pyllm_core.text.translation import _
from pyllm_ui.features.pretrained import download
from pyllm_ui.server import models
from pyllm_ui.state import session
from pyllm_ui.state.schema import State
from pyllm_ui.text.messages import worded
from pyllm_ui.widgets import controls
from pyllm_ui.widgets.failures import explain
from pyllm_ui.widgets.running import NotRun, compute

R = TypeVar("R")

MAX_TOKENS = 512


class TracedText(NamedTuple):
    """A text that a model has read. `key` tells the model, device and tokens apart in the cache."""

    key: tuple[Hashable, ...]
    model: LanguageModel
    vocabulary: Vocabulary
    tokens: Tokens
    trace: ModelTrace

    def ask(self, question: Callable[..., R], *args: Any, cost: Cost | None = None) -> R:
        """Call a function with the model and the trace. Its result is shared by all visitors."""
        work = partial(question, self.model, self.trace, *args)
        return compute((self.key, question, *args), work, cost or Cost(0, 0))


def _stop(message: str) -> NoReturn:
    st.warning(message)
    raise NotRun


def model_control() -> None:
    names = list(models.listed())
    controls.select("model", {name: name.split("/")[-1] for name in names}, shown=models.named(session.value("model")))


def trace_text(state: State) -> TracedText:
    """Run the state's model on its text, or say why that cannot be done and end the page."""
    if (name := models.named(state.inspection.model)) is None:
        _stop(_("The link's `model` is not one that this server offers (PYLLM_MODELS)."))
    device, text = choose_device(state.run.replace(dtype="float32")), state.inspection.text
    try:
        model, vocabulary = download.load_or_offer(name, device)
    except (Refusal, MemoryError) as error:
        _stop(explain(error))
    tokens = vocabulary.split(text, min(MAX_TOKENS, model.config.positions or MAX_TOKENS))
    if not text or not tokens.ids:
        st.info(_("Type some text, and the model will read it."))
        raise NotRun
    if tokens.total > len(tokens.ids):
        st.info(
            _(
                "The limit is {limit:,} tokens. Your text has {total:,}, so only its beginning is read.",
                limit=len(tokens.ids),
                total=tokens.total,
            )
        )
    try:
        reading.check_tokens(model.config, tokens.ids)
    except reading.UnknownToken as refusal:
        st.warning(worded(refusal))
        st.text(_("The token to remove: {token}", token=visible(tokens.labels[refusal.position])))
        raise NotRun from None
    key = (name, device, tokens.ids)
    trace = compute(key, partial(reading.trace, model, tokens.ids), reading.trace_cost(model.config, len(tokens.ids)))
    return TracedText(key, model, vocabulary, tokens, trace)
