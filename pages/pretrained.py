"""A published model reading the visitor's text, in our own block."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from pyllm_core import plots
from pyllm_core.experiments import reading
from pyllm_core.spec import Cost, Setup, estimate
from pyllm_core.text.formats import percent, visible
from pyllm_core.text.translation import _
from pyllm_ui.features import trained_layer
from pyllm_ui.features.pretrained import examples, traced_text
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, controls, tables, token_strip
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.running import compute
from pyllm_ui.widgets.tables import Column

heading(_("What has a trained FFN learned?"))
pick, write = st.columns([1, 3])
with pick:
    traced_text.model_control()
    examples.show()
with write:
    controls.text("text", _("Your text, up to {limit:,} tokens", limit=traced_text.MAX_TOKENS))
views = Views()
views.draw_tabs()
inspection, notes = session.state().inspection, st.container()
with notes:
    seen = traced_text.trace_text(session.state())
config, ids, trace = seen.model.config, seen.tokens.ids, seen.trace
position = len(ids) - 1 if inspection.position is None else min(inspection.position, len(ids) - 1)
layer = inspection.layer_of(config)
strongest = reading.strongest(trace, layer, position)
neuron = strongest.ids[0] if inspection.neuron is None else min(inspection.neuron, config.block.hidden - 1)
cost = reading.trace_cost(config, len(ids))


def names(tokens: Sequence[int]) -> list[str]:
    return [seen.vocabulary.label(token) for token in tokens]


def choices(*keys: str) -> None:
    """Draw the control for the token, and those for the layer and the neuron if they are among the keys."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.select(
            "position", {at: f"{at}  {visible(label)}" for at, label in enumerate(seen.tokens.labels)}, shown=position
        )
        if "layer" in keys:
            controls.select("layer", range(config.layers), shown=layer)
        if "neuron" in keys:
            typed = None if inspection.neuron is None else neuron
            controls.number("neuron", shown=typed, placeholder=_("strongest: {neuron}", neuron=strongest.ids[0]))
    counts = {"position": len(ids), "layer": config.layers, "neuron": config.block.hidden}
    with st.container():
        for key in ("position", *keys):
            trained_layer.past_the_end_note(key, counts[key])


def trailing_space_note() -> None:
    if position == len(ids) - 1 and inspection.text.endswith(" ") and inspection.text.strip(" "):
        note = _(
            "Your text ends with a space. The model's tokens carry the space at the start of the next word, so it "
            "has hardly ever seen a space on its own before a word, and its prediction suffers."
        )
        st.info(note)
        controls.shortcut(_("Remove the space"), "remove_space", text=inspection.text.rstrip(" "))


@views.add
def prediction() -> None:
    token_strip.show(seen.tokens.labels, position)
    result = seen.ask(reading.predict, position)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.pretrained.next_tokens(result.top, names(result.top.ids)), "next_token", 380)
        choices()
        behind = [depth for depth, token in enumerate(result.best.ids) if token != result.top.ids[0]]
        st.markdown(
            _(
                "The winner has {chance}. It takes the lead for good at block {depth} of {layers}. "
                "Earlier guesses come from applying the final norm and head to the stream at that depth (the logit "
                "lens).",
                chance=percent(result.top.values[0]),
                depth=max(behind, default=-1) + 1,
                layers=config.layers,
            )
        )
        if any("\\x" in name for name in names(result.top.ids)):
            st.caption(
                _(
                    "A code such as `\\xe5` is one byte of a character that this model spells in several tokens. "
                    "Qwen has whole Chinese words."
                )
            )
    with right:
        charts.show(plots.pretrained.forming(result, names(result.top.ids)), "forming", 380)
        guesses = result.to_frame(lambda token: visible(seen.vocabulary.label(token)))
        columns = {
            "blocks": Column(_("Blocks passed")),
            "guess": Column(_("Best guess")),
            "probability": Column(_("Probability"), percent),
        }
        tables.table("lens", _("The best guess at each depth"), guesses, columns)


@views.add
def layers() -> None:
    trained = compute((seen.key, "layers"), partial(reading.by_layer, trace), Cost(cost.memory, 0))
    drawing = Cost(cost.memory, cost.flops + config.layers * estimate(Setup(block=config.block), 0).flops)
    untrained = compute(
        (seen.key, "untrained"), lambda: reading.by_layer(reading.trace_untrained(config, ids)), drawing
    )
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.pretrained.branches(trained, untrained), "branches", 460)
        shares = [percent(float(np.median(each))) for each in (trained.firing, untrained.firing)]
        st.markdown(
            _(
                "In a typical layer {trained} of the neurons fire, which means that their activation has a positive "
                "input; at random init {untrained} do. The quiet ones still pass a little, so the second chart weighs "
                "them all. Each point is the median over your tokens.",
                trained=shares[0],
                untrained=shares[1],
            )
        )
    with right:
        charts.show(plots.pretrained.sparsity(_("Neurons that fire"), trained.firing, untrained.firing), "firing", 280)
        charts.show(
            plots.pretrained.sparsity(_("Neurons that hold 90% of the squared activity"), trained.busy, untrained.busy),
            "busy",
            280,
        )


@views.add
def neurons() -> None:
    activity = trace.hidden[layer, :, neuron].astype(np.float32)
    token_strip.show(seen.tokens.labels, position, activity)
    choices("layer", "neuron")
    up, down = compute((seen.key[:2], layer, neuron), partial(reading.promoted, seen.model, layer, neuron), Cost(0, 0))
    grid = st.grid(2, min_column_width=320)
    for key, chart in {
        "strongest": plots.pretrained.strongest(strongest, neuron),
        "promoted": plots.pretrained.promoted(
            _("Tokens that neuron {neuron} promotes", neuron=neuron), up, names(up.ids)
        ),
        "activity": plots.pretrained.activity(activity, neuron),
        "suppressed": plots.pretrained.promoted(_("Tokens that it suppresses"), down, names(down.ids)),
    }.items():
        with grid.cell():
            charts.show(chart, key)
    st.markdown(
        _(
            "The text is shaded by neuron {neuron} of layer {layer}. "
            "The token lists show its direct path to the output, for positive activity; "
            "negative activity swaps them, and later layers may change the outcome.",
            neuron=neuron,
            layer=layer,
        )
    )


@views.add
def edit() -> None:
    token_strip.show(seen.tokens.labels, position)
    chart, side = st.columns([3, 2], gap="medium")
    with side:
        controls.segments("edit")
        if inspection.edit == "neuron":
            choices("layer", "neuron")
        else:
            choices("layer")
        controls.slider("edit_scale")
    result = seen.ask(
        reading.edited, reading.Edit(inspection.edit, layer, inspection.edit_scale, neuron), position, cost=cost
    )
    with chart:
        charts.show(plots.pretrained.effect(result, names(result.ids)), "edit", 460)
    side.markdown(
        _(
            "The former favourite goes from {before} to {after}. The edit acts at every position, and for you alone.",
            before=percent(result.before[0]),
            after=percent(result.after[0]),
        )
    )


with notes:
    trailing_space_note()
views.draw_chosen()
trained_layer.open_links(_("Open layer {layer} on:", layer=layer), weights="pretrained")
