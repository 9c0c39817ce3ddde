"""One forward pass in eval mode, stage by stage."""

import streamlit as st

from pyllm_core import experiments
from pyllm_core.experiments.mixing import HEADS_SHOWN
from pyllm_ui import charts, controls, diagram, frame, labels, overflow, panels, session, tables
from pyllm_ui.compute import measure_again, run
from pyllm_ui.figures import block as figures
from pyllm_ui.formats import flops, number, shape
from pyllm_ui.language import _
from pyllm_ui.tables import Column

INIT_SCALES = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)

state = session.state()
setup = session.visit().setup
block, tokens = setup.block, setup.run.tokens


def stages() -> None:
    result = run(experiments.block_stages)
    stats = result.stats
    left, right = st.columns(2, gap="medium")
    with left:
        diagram.show(block, stats)
    with right:
        charts.show(figures.rms_by_stage(result), "rms", 370)
    with st.container():
        if overflow.report():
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
        titles = (_("Mean"), _("Std"), "RMS", _("Min"), _("Max"))
        columns = [
            Column(_("Stage")),
            *(Column(title, number) for title in titles),
            Column(_("Non-finite"), "{:,}".format),
        ]
        rows = [(_(labels.STAGES[name][0]), *each[1:]) for name, each in stats.items()]
        tables.table("stages", _("Statistics by stage"), columns, rows, [labels.STAGES[name][1] for name in stats])
    with right:
        charts.show(figures.input_and_output(result), "input_and_output")


def branches() -> None:
    result = run(experiments.branches)
    overflow.stop_if_found()
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(figures.added(result), "branches", 420)
    with side:
        columns = [
            Column(_("Step")),
            Column(_("L1: mean |out − in|"), number),
            Column(_("Cosine"), lambda value: number(value, 4)),
        ]
        rows = [(_("Attention"), *result.attention), ("FFN", *result.ffn), (_("Whole block"), *result.block)]
        tables.table("branches", _("Output against input"), columns, rows, ["attention", "ffn", "stream"])
        st.markdown(
            _(
                "The block's output has cosine {cosine} with its input. Near 1, the block only nudges each token; "
                "near 0, it replaces it.",
                cosine=number(result.block.cosine),
            )
        )
        controls.twin_slider("init_scale", INIT_SCALES)


def attention() -> None:
    heads, first = block.attention.heads, min(state.look.head, block.attention.heads - 1)
    maps = run(experiments.attention_maps, first)
    overflow.stop_if_found("attn_weights")
    charts_column, side = st.columns([3, 1], gap="medium")
    grid = charts_column.grid(2, min_column_width=280)
    for index in range(len(maps.weights)):
        with grid.cell():
            charts.show(figures.attention(maps, index, first + index), f"head_{first + index}", 320)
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


def perturb() -> None:
    token = tokens // 3 if state.look.token is None else min(state.look.token, tokens - 1)
    result = run(experiments.perturb, token)
    overflow.stop_if_found()
    for column, whole_block in zip(st.columns(2, gap="medium"), (False, True), strict=True):
        with column:
            charts.show(figures.reach(result, whole_block), "reach_block" if whole_block else "reach_ffn")
    if tokens > 1:
        controls.slider("token", shown=token, max_value=tokens - 1)
    st.markdown(
        _(
            "Replacing token {token} changes {ffn:,} of {tokens:,} positions through the FFN, "
            "and {block:,} through the block, "
            "{earlier:,} of them before it. Only attention mixes tokens, and a causal mask lets it look back only.",
            token=token,
            tokens=tokens,
            ffn=result.ffn.changed,
            block=result.block.changed,
            earlier=result.block.earlier,
        )
    )


def time() -> None:
    result = run(experiments.forward_time, measured=True)
    tables.headlines(
        (_("One forward pass"), f"{number(1000 * result.total)} ms", None),
        (_("Matrix products"), flops(result.flops), None),
        (_("Speed"), f"{flops(result.flops / result.total)}/s", None),
    )
    charts.show(figures.timing(result), "timing", 260)
    st.markdown(
        _(
            "The best of {repeats} passes, waiting for the device to finish each. "
            "Unlike the other numbers, it depends on the server and its load.",
            repeats=result.passes,
        )
    )
    measure_again()


views = {"stages": stages, "branches": branches, "attention": attention, "perturb": perturb, "time": time}
views[frame.open_page(_("What happens inside the block?"))]()
panels.provenance()
