"""The current block at a glance, and the gallery of presets."""

from contextlib import suppress

import streamlit as st

from pyllm_core import experiments, plots
from pyllm_core.spec import Cost, Setup, block_flops, block_parts, by_component, total
from pyllm_core.text.formats import flops, percent
from pyllm_core.text.translation import _
from pyllm_ui.features import presets
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, navigation, notes, overflow, tables
from pyllm_ui.widgets.heading import heading
from pyllm_ui.widgets.running import NotRun, run
from pyllm_ui.widgets.scaling import Demand

HEIGHT, RUNS = 270, 10


def with_few_runs(setup: Setup) -> Setup:
    return setup.replace(runs=min(setup.run.runs, RUNS))


def largest_job(setup: Setup) -> Cost:
    return Cost.largest(experiments.block_stages.cost(setup), experiments.dropout_variance.cost(with_few_runs(setup)))


setup, traits = session.state().setup, session.state().design.traits
block, parts = setup.block, block_parts(setup.block, traits)
heads, _kv_heads, head_size = block.attention.shape(block.n_embed)

heading("PyLLM Explorer")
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
    charts.show(plots.parameters.pie(parts, _("Where the parameters are"), tensors=False), "pie", HEIGHT)
with grid.cell():
    navigation.page_link("activations")
    charts.show(plots.activations.curves([experiments.curve(block.ffn.activation)]), "curves", HEIGHT)
with suppress(NotRun):
    demand = Demand(largest_job)
    with grid.cell():
        navigation.page_link("block")
        charts.show(plots.block.rms_by_stage(run(experiments.block_stages, setup, demand=demand)), "rms", HEIGHT)
    with grid.cell():
        navigation.page_link("dropout")
        variance = run(experiments.dropout_variance, with_few_runs(setup), demand=demand)
        overflow.stop_if_found(setup, runs=with_few_runs(setup).run.runs)
        charts.show(plots.dropout.spread(variance), "spread", HEIGHT)
    notes.provenance(setup)

st.markdown(_("New to this? The lesson takes you through the block one guess at a time."))
navigation.page_link("lesson", label=_("Start the lesson"))
presets.cards()
