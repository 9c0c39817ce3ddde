"""A whole model's parameters, FLOPs and memory, in closed form."""

from collections.abc import Callable

import streamlit as st

from pyllm_core import plots
from pyllm_core.frames import term_frame
from pyllm_core.spec import PRESETS, forward_flops, inference_memory, model_parts, summary, summed, training_memory
from pyllm_core.spec.sizing import TRAINING_PASSES, Term
from pyllm_core.text import formats, labels
from pyllm_core.text.formats import binary_size, percent
from pyllm_core.text.translation import _
from pyllm_ui.features import config_import, presets
from pyllm_ui.state import session
from pyllm_ui.state.naming import is_edited
from pyllm_ui.widgets import charts, controls, tables
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.tables import Column

CARDS = (8.0, 12.0, 16.0, 24.0, 32.0, 40.0, 48.0, 80.0, 96.0, 141.0, 192.0, 640.0)

state = session.state()
model, (context, sequences, precision, fused, card) = state.design, state.sizing.options().values()
figure = summary(model, context)
views = Views()


def term_table(key: str, caption: str, terms: list[Term], unit: str, rounded: Callable[[float], str]) -> None:
    def about(value: float) -> str:
        return rounded(value).replace(" ", "\N{NO-BREAK SPACE}")

    columns = {
        "term": Column(_("Component"), names={name: label for name, (label, _colour) in labels.TERMS.items()}),
        "formula": Column(_("Formula")),
        "about": Column(_("About")),
        "value": Column(unit, tables.whole),
    }
    table = term_frame(terms).assign(about=[about(term.value) for term in terms])
    components = [labels.TERMS[term.name][1] for term in terms]
    tables.table(key, caption, table, columns, components, {"about": about(summed(terms)), "value": summed(terms)})


@views.add
def totals() -> None:
    parts = model_parts(model)
    tables.headlines(
        (_("Total parameters"), f"{figure['total']:,}", None),
        (_("Active for one token"), f"{figure['active']:,}", None),
        (_("Without embeddings and head"), f"{figure['attention'] + figure['ffn'] + figure['norms']:,}", None),
        (_("KV cache a token, at 2 bytes"), binary_size(figure["kv_bytes_per_token"]), "attention"),
        wide=True,
    )
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.sizing.totals(parts), "totals", 300)
    side.markdown(
        _(
            "**Why a model card may say otherwise.** Here a tied head counts once, buffers not at all, and “active” is "
            "the total less the routed experts that a token skips. "
            "Cards round, may leave out an embedding, and may add an image encoder or an extra prediction layer. "
            "A quantised file packs several weights into one number."
        )
    )
    if state.preset and (source := PRESETS[state.preset].source) and not is_edited(session.visit().options):
        side.caption(_("Source: {address}", address=source))
    tables.tensors(parts)


@views.add
def flops() -> None:
    terms, forward = forward_flops(model, context), figure["forward_flops"]
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.sizing.flops_by_context(model, context), "flops", 400)
    with side:
        controls.option("context")
        tables.headlines(
            (_("Forward, one sequence"), formats.flops(forward), None),
            (_("Training, {passes} × forward", passes=TRAINING_PASSES), formats.flops(TRAINING_PASSES * forward), None),
        )
        shares = {term.name: percent(term.value / forward) for term in terms}
        st.markdown(
            _(
                "At {context:,} tokens the FFN takes {ffn} of the work, and attention's scores {scores}. "
                "Scores grow with the square of the context; everything else grows in step with it.",
                context=context,
                ffn=shares["ffn"],
                scores=shares["scores"],
            )
        )
    term_table("flops", _("One forward pass"), terms, "FLOPs", formats.flops)
    st.caption(
        _(
            "Matrix products only, two FLOPs a multiply-add, with the full attention square even under a mask or a "
            "window. “weights” are those that a token uses. The backward pass takes two products for each forward one."
        )
    )


@views.add
def memory() -> None:
    serving, training = (
        inference_memory(model, context, sequences, precision),
        training_memory(model, context, sequences, precision, fused),
    )
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.sizing.memory({_("Inference"): serving, _("Training"): training}, card), "memory", 340)
    with side:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for key in ("context", "sequences", "precision"):
                controls.option(key)
            controls.select("card", {size: f"{size:,g} GiB" for size in sorted({*CARDS, card})})
            controls.toggle("fused")
        used = {
            "serving": summed(serving) / (card * plots.sizing.GIB),
            "training": summed(training) / (card * plots.sizing.GIB),
        }
        fits = {name: _("fits") if share <= 1 else _("does not fit") for name, share in used.items()}
        st.markdown(
            _(
                "Inference takes {serving} of the card and **{serving_fits}**. "
                "Training takes about {training} and **{training_fits}**.",
                serving=percent(used["serving"], 0),
                training=percent(used["training"], 0),
                serving_fits=fits["serving"],
                training_fits=fits["training"],
            )
        )
    term_table("inference", _("Inference"), serving, _("Bytes"), binary_size)
    term_table("training", _("Training with AdamW"), training, _("Bytes"), binary_size)
    st.caption(
        _(
            "Integer formats apply to stored weights, without their scales; all else is then bfloat16. "
            "AdamW keeps two float32 moments, and below float32 a float32 copy of the weights. "
            "Activations are the tensors kept for the backward pass, without checkpointing. "
            "The framework's own overhead is not included."
        )
    )


heading(_("How big is the model?"))
if session.shows("options"):
    choose, bring = st.columns([1, 2], vertical_alignment="top")
    with choose:
        presets.control(_("Choose a published model"), twin=True, label_visibility="collapsed")
    with bring:
        config_import.show()
views.draw_tabs()
note = st.container()
if views.chosen_name != "totals" and 0 < model.positions < context:
    note.caption(
        _(
            "This model has only {positions:,} learned positions, so it could not read that context.",
            positions=model.positions,
        )
    )
views.draw_chosen()
