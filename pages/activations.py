"""The activation function, on paper and inside the real FFN."""

from math import isnan
from typing import Any

import streamlit as st

from pyllm_core import experiments, plots
from pyllm_core.frames import frame
from pyllm_core.spec import VARIANTS, Setup
from pyllm_core.spec.variants import ACTIVATION_LABELS
from pyllm_core.text.formats import percent
from pyllm_core.text.translation import _
from pyllm_ui.features import trained_layer
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, controls, notes, overflow, tables
from pyllm_ui.widgets.about import About
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.running import run
from pyllm_ui.widgets.scaling import Demand
from pyllm_ui.widgets.tables import Column

state, setup = session.state(), trained_layer.chosen_setup()
block, bias = setup.block, state.display.bias_shift
_label, own, gated = VARIANTS[block.ffn.variant]
name = _(ACTIVATION_LABELS[own])
views = Views()


def formula() -> None:
    function = ACTIVATION_LABELS[own].replace("²", "^2").replace(" (tanh)", "_{tanh}")
    if gated:
        inner = rf"\mathrm{{{function}}}(\mathrm{{gate}}(x))\odot\mathrm{{up}}(x)"
    else:
        inner = rf"\mathrm{{{function}}}(\mathrm{{up}}(x))"
    sizes = " → ".join(f"{size:,}" for size in (block.n_embed, block.hidden, block.n_embed))
    st.markdown(rf"$\mathrm{{FFN}}(x)=\mathrm{{down}}\big({inner}\big)$" + "  \n" + _("Widths: {sizes}", sizes=sizes))


@views.add
def curves() -> None:
    names = [own, *(other for other in ACTIVATION_LABELS if other in state.display.curves - {own})]
    shown = [experiments.curve(each) for each in names]
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.activations.curves(shown), "curves")
        controls.pills("curves")
    with right:
        charts.show(plots.activations.curves(shown, slopes=True), "derivatives")
        if dip := experiments.lowest_point(own):
            text = _(
                "{name} dips to {low:.4f} at x = {x:.3f}, so a slightly negative input still gets a gradient.",
                name=name,
                low=dip[1],
                x=dip[0],
            )
        else:
            at = experiments.evaluate(own, [-1])
            text = _(
                "At x = -1, {name} gives {value:.3g}, with slope {slope:.3g}.",
                name=name,
                value=at.value[0],
                slope=at.slope[0],
            )
        st.markdown(text)
        formula()
    activity = run(experiments.ffn_activity, setup, bias)
    overflow.stop_if_found(setup, "mlp_hidden")
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.activations.before_and_after(activity), "before_and_after")
        if gated:
            charts.show(plots.activations.value_and_product(activity), "value_and_product")
    with right:
        st.markdown(
            _(
                "In your FFN, {negative} of the activation's inputs are negative, "
                "and {zero} of the hidden values are exactly zero.",
                negative=percent(activity.negative_share),
                zero=percent(activity.zero_share),
            )
        )
        controls.slider("bias_shift")
        points = [step * 3 / 5 for step in range(-5, 6)]
        values: dict[str, Any] = {each: experiments.evaluate(each, points).value for each in names}
        columns = {"x": Column("x", "{:.1f}".format)}
        columns |= {each: Column(_(ACTIVATION_LABELS[each]), "{:z.4f}".format) for each in names}
        tables.table("activation_values", _("Values"), frame({"x": points}, **values), columns, subject=About())
    notes.provenance(setup)


@views.add
def gate() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.activations.gate(experiments.gate_map(own)), "gate", 440)
    with right:
        charts.show(plots.activations.gate_slices(experiments.gate_map(own)), "gate_slices", 440)
    factors = experiments.curve(own).value
    st.markdown(
        _(
            "A gate multiplies the value by {name}(g), which on this map runs from {low:.3g} to {high:.3g}. "
            "Only GLU's sigmoid stays between 0 (closed) and 1 (open).",
            name=name,
            low=factors.min(),
            high=factors.max(),
        )
    )
    formula()
    if not gated:
        st.markdown(_("Your FFN has no gate: the charts show what its activation would do as one."))
        controls.shortcut(_("Switch to {ffn}", ffn="SwiGLU"), "switch", ffn="swiglu")


@views.add
def neurons() -> None:
    activity = run(experiments.ffn_activity, setup, bias)
    overflow.stop_if_found(setup, "mlp_hidden")
    tokens, units = activity.neurons.shape
    charts.show(plots.activations.neurons(activity), "neurons", 440)
    controls.slider("bias_shift")
    if block.ffn.experts:
        st.caption(_("The first neurons of each expert stand in turn, blank for the tokens that went elsewhere."))
    st.markdown(
        _(
            "Each row is a token and each column a neuron: "
            "the first {tokens:,} tokens, and {units:,} of {hidden:,} neurons. "
            "A blank cell is a zero; a blank column is a neuron that none of these tokens excites.",
            tokens=tokens,
            units=units,
            hidden=block.hidden * max(1, block.ffn.experts),
        )
    )
    notes.provenance(setup)


@views.add
def zeros() -> None:
    result = run(experiments.sparsity, setup, bias)
    overflow.stop_if_found(setup, "mlp_hidden", tokens=result.tokens)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.activations.sparsity(result), "sparsity", 440)
    with side:
        controls.slider("bias_shift")
        zero, dead = percent(result.zeros[result.chosen]), percent(result.dead[result.chosen])
        tables.headlines((_("Zero values"), zero, "ffn"), (_("Dead units"), dead, "lm_head"))
        st.markdown(
            _(
                "A zero is not a dead neuron. A unit counts as dead only if its activation is zero "
                "on all {tokens:,} sampled tokens. Lower the bias and see when units begin to die.",
                tokens=result.tokens,
            )
        )
        if experiments.curve(own).value[0] != 0:
            st.markdown(_("{name} has no flat zero region, so it gives exact zeros only by rounding.", name=name))
            controls.shortcut(_("Switch to {ffn}", ffn="ReLU"), "switch", ffn="relu")
    notes.provenance(setup)


@views.add
def linearity() -> None:
    result = run(experiments.linearity, setup, bias)
    overflow.stop_if_found(setup, "mlp_out", tokens=result.tokens)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        if isnan(result.unexplained):
            st.info(_("The FFN's output is constant here, so there is nothing to fit."))
        else:
            charts.show(plots.activations.linearity(result), "linearity", 440)
    with side:
        tables.headlines((_("Variance that no linear map explains"), percent(result.unexplained), "ffn"))
        st.markdown(
            _(
                "This is what a least-squares affine fit on {tokens:,} tokens leaves over. "
                "With no activation and no gate it is zero: two matrices in a row are one matrix.",
                tokens=result.tokens,
            )
        )
        controls.slider("bias_shift")
        formula()
    notes.provenance(setup)


def with_a_router(setup: Setup) -> Setup:
    """Give the block 8 experts, as narrow as can be, since only the router matters here."""
    return Setup(block=setup.block.replace(experts=8, top_k=2, hidden=8, shared_hidden=None), run=setup.run)


@views.add
def experts() -> None:
    if not block.ffn.experts:
        routed = with_a_router(setup)
        demand = Demand(lambda setup: experiments.routing.cost(with_a_router(setup)))
        result = run(experiments.routing, routed, demand=demand)
        overflow.stop_if_found(routed, "mlp_router", tokens=result.tokens)
        charts.show(plots.activations.load(result), "load")
        st.markdown(
            _(
                "This FFN has no experts. The chart shows how a new, random router would share the work among 8 of "
                "them, 2 for each token."
            )
        )
        controls.shortcut(_("Make it a mixture of experts"), "mixture", experts=8, top_k=2)
        return
    result = run(experiments.routing, setup)
    overflow.stop_if_found(setup, "mlp_router", tokens=result.tokens)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.activations.routes(result), "routes", 400)
    with right:
        charts.show(plots.activations.load(result), "load", 400)
    with st.container(horizontal=True):
        for key in ("experts", "top_k", "shared_hidden"):
            controls.option(key, twin=True)
    st.markdown(
        _(
            "A router sends each token to {top_k} of {experts} experts, and weighs their outputs. "
            "Over {tokens:,} tokens the busiest expert takes {most} of them and the idlest {least}.",
            top_k=block.ffn.top_k,
            experts=block.ffn.experts,
            tokens=result.tokens,
            most=percent(result.load.max()),
            least=percent(result.load.min()),
        )
    )
    notes.provenance(setup)


heading(_("What does the activation do?"))
views.show()
