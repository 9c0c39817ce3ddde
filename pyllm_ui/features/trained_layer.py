"""Which block the live pages run: the visitor's own with random weights, or a layer of a trained model."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pyllm_core.experiments import reading
from pyllm_core.experiments.layers import layer_setup
from pyllm_core.pretrained import Vocabulary
from pyllm_core.spec import ModelConfig, Setup
from pyllm_core.text.formats import excerpt
from pyllm_core.text.translation import _
from pyllm_core.training.corpus import python_docs
from pyllm_ui.features.pretrained import traced_text
from pyllm_ui.features.race import own_race, race_panel
from pyllm_ui.state import schema, session
from pyllm_ui.state.registry import PAGES
from pyllm_ui.widgets import binding, controls, navigation
from pyllm_ui.widgets.running import NotRun, compute

_SAMPLED_CHARACTERS = 60_000


def past_the_end_note(key: str, count: int) -> None:
    """Say so if the link asks for a layer, token or neuron that this model does not have."""
    asked = session.value(key)
    if asked is not None and asked >= count:
        note = _(
            "{name} {asked} does not exist here, so the page shows the last one, {last}.",
            name=schema.label(key),
            asked=asked,
            last=count - 1,
        )
        st.caption(note)


def _sampled(vocabulary: Vocabulary, vocab: int) -> list[int]:
    """Return the tokens of a long text, without any that the model has no embedding for."""
    ids = vocabulary.ids(" ".join(python_docs()[:_SAMPLED_CHARACTERS].split()))
    return [token for token in ids if token < vocab]


def _from_pretrained(bar: Any) -> Setup:
    with bar:
        traced_text.model_control()
    seen = traced_text.trace_text(session.state())
    more, layer = partial(_sampled, seen.vocabulary, seen.model.config.vocab), _layer(bar, seen.model.config)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        navigation.page_link("pretrained", label=_("Change the text"))
        st.text(excerpt(session.state().inspection.text))
    sizes = np.sqrt(np.square(seen.trace.stream[layer : layer + 2]).mean(-1)).max(0)
    if (times := sizes[0] / np.median(sizes)) > 5:
        note = _(
            "Here the first token is {times:.0f} times the size of a typical one, as is common in trained models. "
            "It dominates any figure taken over all tokens.",
            times=times,
        )
        st.caption(note)
    return layer_setup(seen.model, seen.trace, layer, more, session.state().setup, repr(seen.key))


def _from_race(bar: Any) -> Setup:
    request = own_race.request_for(session.state())
    standings = race_panel.require_results(request).standings
    chosen = min(session.state().inspection.contender, len(standings) - 1)
    with bar:
        controls.select(
            "contender",
            {index: request.config.label(name) for index, name in enumerate(standings)},
            shown=chosen,
        )
    standing, text = list(standings.values())[chosen], request.text.encode()
    if step := standing.diverged[0]:
        st.warning(_("This model diverged at step {step:,}, so it has no trained weights to show.", step=step))
        raise NotRun
    model, key = standing.trained(request.device), repr((request.key, chosen))
    # Its real input is the end of the text, which is held out.
    seen = compute(
        key,
        partial(reading.trace, model, list(text[-request.config.tokens :])),
        reading.trace_cost(model.config, request.config.tokens),
    )
    return layer_setup(
        model, seen, _layer(bar, model.config), lambda: list(text[:_SAMPLED_CHARACTERS]), session.state().setup, key
    )


def _layer(bar: Any, config: ModelConfig) -> int:
    layer = session.state().inspection.layer_of(config)
    with bar:
        controls.select("layer", range(config.layers), shown=layer)
    past_the_end_note("layer", config.layers)
    return layer


def chosen_setup() -> Setup:
    """Return the setup that the page is to run: the visitor's own block, or a trained model's layer.

    A trained model has settled the three main controls, so the controls that choose its layer take their place.
    """
    if not session.runs_trained_layer():
        return session.state().setup
    bar = st.container(key="main_controls", horizontal=True, wrap=False, vertical_alignment="bottom")
    try:
        with st.container(), binding.in_page(False):
            return _from_race(bar) if session.value("weights") == "trained" else _from_pretrained(bar)
    finally:
        to_random = partial(session.update, weights="random")
        bar.button(_("Random weights"), key="to_random", icon=":material/casino:", on_click=to_random)


def open_links(label: str, **changes: Any) -> None:
    """Link to each page that can run a trained layer."""
    query = session.query_with(view=None, **changes)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(label, width="content")
        for name, entry in PAGES.items():
            if entry.takes_weights:
                navigation.page_link(name, query)
