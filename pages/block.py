"""One forward pass in eval mode, stage by stage."""

from functools import partial

import streamlit as st

from pyllm_core import experiments, plots
from pyllm_core.experiments.mixing import HEADS_SHOWN
from pyllm_core.text import labels
from pyllm_core.text.formats import flops, number, shape
from pyllm_core.text.translation import _
from pyllm_ui.features import trained_layer
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, controls, diagram, notes, overflow, tables
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.running import measure_again, run
from pyllm_ui.widgets.tables import Column

INIT_SCALES = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)

state = session.state()
setup = trained_layer.chosen_setup()
block, tokens = setup.block, setup.run.tokens
views = Views()


@views.add
def stages() -> None:
    result = run(experiments.block_stages, setup)
    stats = result.stats
    left, right = st.columns(2, gap="medium")
    with left:
        diagram.show(block, stats)
    with right:
        charts.show(plots.block.rms_by_stage(result), "rms", 370)
    with st.container():
        if overflow.report(setup):
            text = _("The statistics cover the finite values only.")
        else:
            text = _(
                "The output keeps the input's shape, {shape}, so blocks can be stacked. "
                "The RMS goes from {before} to {after}.",
                shape=shape(stats["resid_post"].shape),
                before=number(stats["resid_pre"].rms),
                after=number(stats["resid_post"].rms),
            )
        st.markdown(text)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        columns = {
            "stage": Column(_("Stage"), names=labels.TENSORS),
            "mean": Column(_("Mean"), number),
            "std": Column(_("Std"), number),
            "rms": Column("RMS", number),
            "min": Column(_("Min"), number),
            "max": Column(_("Max"), number),
            "non_finite": Column(_("Non-finite"), tables.whole),
        }
        components = [labels.STAGES[name][1] for name in stats]
        tables.table("stages", _("Statistics by stage"), result.to_frame(), columns, components)
    with right:
        charts.show(plots.block.input_and_output(result), "input_and_output")


@views.add
def branches() -> None:
    result = run(experiments.branches, setup)
    overflow.stop_if_found(setup)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.block.added(result), "branches", 420)
    with side:
        columns = {
            "step": Column(_("Step"), names=labels.HALVES),
            "l1": Column(_("L1: mean |out − in|"), number),
            "cosine": Column(_("Cosine"), partial(number, digits=4)),
        }
        tables.table("branches", _("Output against input"), result.to_frame(), columns, ["attention", "ffn", "stream"])
        st.markdown(
            _(
                "The block's output has cosine {cosine} with its input. Near 1, the block only nudges each token; "
                "near 0, it replaces it.",
                cosine=number(result.block.cosine),
            )
        )
        controls.twin_slider("init_scale", INIT_SCALES)


@views.add
def attention() -> None:
    heads, first = block.attention.heads, min(state.display.head, block.attention.heads - 1)
    maps = run(experiments.attention_maps, setup, first)
    overflow.stop_if_found(setup, "attn_weights")
    charts_column, side = st.columns([3, 1], gap="medium")
    grid = charts_column.grid(2, min_column_width=280)
    for index in range(len(maps.weights)):
        with grid.cell():
            charts.show(plots.block.attention(maps, index), f"head_{first + index}", 320)
    with side:
        if heads > HEADS_SHOWN or first:
            controls.slider("head", shown=first, max_value=heads - 1)
        controls.twin_slider("init_scale", INIT_SCALES)
        st.markdown(
            _(
                "Each row sums to 1, and its largest weight is {peak} on average. "
                "Small random weights spread attention almost evenly; large or trained ones make it sharp.",
                peak=number(float(maps.peak.mean())),
            )
        )
    if (shown := maps.weights.shape[-1]) < tokens:
        st.caption(_("The maps show the first {shown} of {tokens:,} tokens.", shown=shown, tokens=tokens))


@views.add
def perturb() -> None:
    token = tokens // 3 if state.display.token is None else min(state.display.token, tokens - 1)
    result = run(experiments.perturb, setup, token)
    overflow.stop_if_found(setup)
    for column, whole_block in zip(st.columns(2, gap="medium"), (False, True), strict=True):
        with column:
            charts.show(plots.block.reach(result, whole_block), "reach_block" if whole_block else "reach_ffn")
    if tokens > 1:
        controls.slider("token", shown=token, max_value=tokens - 1)
    st.markdown(
        _(
            "Replacing token {token} changes {ffn:,} of {tokens:,} positions through the FFN, "
            "and {block:,} through the block, "
            "{earlier:,} of them before it.",
            token=token,
            tokens=tokens,
            ffn=result.ffn.changed,
            block=result.block.changed,
            earlier=result.block.earlier,
        )
    )
    if setup.run.causal:
        st.markdown(_("Only attention mixes tokens, and the causal mask lets it look back only."))
    else:
        st.markdown(_("Only attention mixes tokens. The causal mask is off, so it looks ahead as well as back."))


@views.add
def time() -> None:
    result = run(experiments.forward_time, setup, measured=True)
    tables.headlines(
        (_("One forward pass"), f"{number(1000 * result.total)} ms", None),
        (_("Matrix products"), flops(result.flops), None),
        (_("Speed"), f"{flops(result.flops / result.total)}/s", None),
    )
    charts.show(plots.block.timing(result), "timing", 260)
    st.markdown(
        _(
            "The best of {repeats} passes, waiting for the device to finish each. "
            "Unlike the other numbers, it depends on the server and its load.",
            repeats=result.passes,
        )
    )
    measure_again()


heading(_("What happens inside the block?"))
views.show()
notes.provenance(setup)
