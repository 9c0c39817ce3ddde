"""The current block at a glance, and the gallery of presets."""

from contextlib import suppress

import streamlit as st

from pyllm_core import experiments
from pyllm_core.spec import VARIANTS, block_flops, block_parts, by_component, total
from pyllm_ui import charts, figures, frame, gallery, navigation, panels, session, tables
from pyllm_ui.compute import NotRun, run
from pyllm_ui.formats import flops, percent
from pyllm_ui.language import _

HEIGHT, RUNS = 270, 10

setup, traits = session.state().setup, session.state().stack.traits
block, parts = setup.block, block_parts(setup.block, traits)
heads, _kv_heads, head_size = block.attention.shape(block.n_embed)

frame.heading("PyLLM Explorer")
st.markdown(
    _(
        "Build a Transformer block and watch what happens inside it.  \n"
        "Change the width, the heads or the FFN above: every number and chart is computed afresh in PyTorch."
    )
)
tables.headlines(
    (_("Parameters in the block"), f"{total(parts):,}", None),
    (_("Heads × head size"), f"{heads:,} × {head_size:,}", "attention"),
    (_("FFN hidden width"), f"{block.hidden:,}", "ffn"),
    (_("FFN share"), percent(by_component(parts)["ffn"] / total(parts)), "ffn"),
    (
        _("Forward pass, {tokens:,} tokens", tokens=setup.run.tokens),
        flops(block_flops(block, setup.run.tokens, traits)),
        None,
    ),
)

grid = st.grid(4, min_column_width=230, border=True)
with grid.cell():
    navigation.page_link("parameters")
    charts.show(figures.parameters.pie(parts, _("Where the parameters are"), tensors=False), "pie", HEIGHT)
with grid.cell():
    navigation.page_link("activations")
    charts.show(figures.activations.curves([VARIANTS[block.ffn.variant].activation]), "curves", HEIGHT)
with suppress(NotRun):
    with grid.cell():
        navigation.page_link("block")
        charts.show(figures.block.rms_by_stage(run(experiments.block_stages)), "rms", HEIGHT)
    with grid.cell():
        navigation.page_link("dropout")
        variance = run(experiments.dropout_variance, setup=setup.replace(runs=min(setup.run.runs, RUNS)))
        charts.show(figures.dropout.spread(variance), "spread", HEIGHT)
    panels.provenance()

st.markdown(_("New to this? The lesson takes you through the block one guess at a time."))
navigation.page_link("lesson", label=_("Start the lesson"))
gallery.show()
