"""Where the parameters are. Counts are closed-form, so any size answers at once."""

import pandas as pd
import streamlit as st

from pyllm_core import plots
from pyllm_core.frames import component_frame, frame
from pyllm_core.spec import block_parts, by_component, ffn_share, gated_budget, model_parts, total
from pyllm_core.text import labels
from pyllm_core.text.formats import percent, shape, signed_percent
from pyllm_core.text.translation import _
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, controls, tables
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.tables import Column

state = session.state()
block, traits = state.design.block, state.design.traits
views = Views()


@views.add
def pie() -> None:
    in_model = state.display.scope == "model"
    parts = model_parts(state.design) if in_model else block_parts(block, traits)
    components, count = by_component(parts), total(parts)
    chart, side = st.columns([5, 4], gap="medium")
    with chart:
        charts.show(plots.parameters.pie(parts, _("Click a slice to open it")), "pie", 440)
    with side:
        controls.segments("scope")
        if in_model:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                for key in ("layers", "vocab", "positions", "tied"):
                    controls.option(key, twin=True)
        columns = {
            "component": Column(_("Component"), names=labels.COMPONENTS),
            "parameters": Column(_("Parameters"), tables.whole),
            "share": Column(_("Proportion"), percent),
        }
        totals = {"parameters": count, "share": 1.0}
        tables.table("components", _("By component"), component_frame(parts), columns, list(components), totals)
        st.markdown(
            _(
                "The FFN holds {share} of the parameters, {ratio:.2f} times as many as attention.",
                share=percent(components["ffn"] / count),
                ratio=components["ffn"] / components["attention"],
            )
        )
        heads_note()
    tables.tensors(parts)
    if in_model and state.design.tied:
        st.caption(_("The output head is the token embedding itself, so it is counted once."))


def heads_note() -> None:
    heads, _kv_heads, size = block.attention.shape(block.n_embed)
    if block.attention.head_size:
        st.markdown(_("The head size is fixed at {size:,}, so here each head does add parameters.", size=size))
    elif block.attention.kv_heads:
        st.markdown(_("The KV heads are fixed, so more heads mean narrower heads, and smaller k and v matrices."))
    else:
        note = _(
            "**Heads leave the pie unchanged.** They only slice the same matrices: "
            "{heads:,} heads × {size:,} features = {d:,}, whatever the number of heads.",
            heads=heads,
            size=size,
            d=block.n_embed,
        )
        st.markdown(note)


@views.add
def expansion() -> None:
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.parameters.share_by_expansion(block, traits), "share_by_expansion", 440)
    with side:
        controls.twin_slider("expansion", [0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0])
        st.markdown(
            _(
                "At hidden width {hidden:,} the FFN is {share} of the block's weight matrices. "
                "Attention stays the same size, so the share rises ever more slowly.",
                hidden=block.hidden,
                share=percent(ffn_share(block, traits)),
            )
        )
        usual = [1.0, 2.0, 4.0, 8.0]
        shares = frame(
            {"expansion": usual},
            plain=plots.parameters.shares_at(block, traits, False, usual),
            gated=plots.parameters.shares_at(block, traits, True, usual),
        )
        columns = {
            "expansion": Column(_("Expansion"), "{:g}".format),
            "plain": Column(_("Plain"), percent),
            "gated": Column(_("Gated, after rounding"), percent),
        }
        tables.table("shares", _("FFN share, without biases and norms"), shares, columns)


@views.add
def width() -> None:
    d, ffn, budget = block.n_embed, block.ffn, gated_budget(block.n_embed, block.ffn)
    plain, two_thirds, rounded = budget.steps
    chart, side = st.columns(2, gap="medium")
    with chart:
        charts.show(plots.parameters.overshoot_by_width(block), "overshoot", 440)
    with side:
        rows = [
            (_("Plain width"), f"{ffn.expansion:g} × {d:,}", plain),
            (_("Two thirds, for three matrices"), f"⌊2 × {ffn.expansion:g} × {d:,} / 3⌋", two_thirds),
            (_("Rounded up"), f"⌈{two_thirds:,} / {ffn.multiple_of:,}⌉ × {ffn.multiple_of:,}", rounded),
        ]
        if budget.width != rounded:
            rows += [(_("Set outright instead"), "hidden", budget.width)]
        rows += [
            (_("Weights of the plain FFN"), shape((2, d, plain)), budget.plain),
            (_("Weights of the gated FFN"), shape((3, d, budget.width)), budget.gated),
        ]
        columns = {
            "step": Column(_("Step")),
            "formula": Column(_("Formula")),
            "result": Column(_("Result"), tables.whole),
        }
        tables.table("width_rule", _("The rule, step by step"), pd.DataFrame(rows, columns=list(columns)), columns)
        st.markdown(
            _(
                "The gated FFN is {overshoot} against the plain budget. "
                "Rounding suits GPUs; it costs little in a wide block and much in a narrow one.",
                overshoot=signed_percent(budget.overshoot),
            )
        )
        if not ffn.gated or budget.width != two_thirds:
            label = _("Match the budget: gated width {width:,}", width=two_thirds)
            controls.shortcut(label, "match", multiple_of=1, hidden=None, ffn=ffn.variant if ffn.gated else "swiglu")


heading(_("Where are the parameters?"))
views.show()
