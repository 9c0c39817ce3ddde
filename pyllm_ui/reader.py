"""The visitor's pretrained model at work on their text: choosing it, and its one traced pass."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeVar

import streamlit as st

from pyllm_core.experiments import choose_device, reading
from pyllm_core.nn.model import LanguageModel
from pyllm_core.pretrained import Tokens, Vocabulary
from pyllm_core.spec import Cost, Refusal
from pyllm_ui import controls, download, models, session
from pyllm_ui.compute import NotRun, compute, failure
from pyllm_ui.formats import visible
from pyllm_ui.language import _
from pyllm_ui.problems import worded
from pyllm_ui.state import State

R = TypeVar("R")

MAX_TOKENS = 512


class Reading(NamedTuple):
    key: tuple[Hashable, ...]
    model: LanguageModel
    vocabulary: Vocabulary
    tokens: Tokens
    trace: reading.Trace

    def ask(self, question: Callable[..., R], *args: Any, cost: Cost | None = None) -> R:
        """A function of the model and the trace, computed once for all visitors."""
        work = partial(question, self.model, self.trace, *args)
        return compute((self.key, question, *args), work, cost or Cost(0, 0))


def _stop(message: str) -> NoReturn:
    st.warning(message)
    raise NotRun


def model_control() -> None:
    names = list(models.listed())
    controls.select("model", {name: name.split("/")[-1] for name in names}, shown=models.named(session.value("model")))


def read(state: State | None = None) -> Reading:
    state = state or session.state()
    if (name := models.named(state.inside.model)) is None:
        _stop(_("The link's `model` is not one that this server offers (PYLLM_MODELS)."))
    device, text = choose_device(state.run.replace(dtype="float32")), state.inside.text
    try:
        model, vocabulary = download.load_or_offer(name, device)
    except (Refusal, MemoryError) as error:
        _stop(failure(error))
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
    return Reading(key, model, vocabulary, tokens, trace)
