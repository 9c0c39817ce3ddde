"""A stack of the visitor's block at init: one pass forward, and one back."""

from functools import partial
from math import isfinite

import streamlit as st

from pyllm_core import plots
from pyllm_core.experiments import through_depth
from pyllm_core.frames import frame
from pyllm_core.text.formats import number
from pyllm_core.text.translation import _
from pyllm_ui.features import deep_stacks
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, controls, notes, tables
from pyllm_ui.widgets.heading import heading
from pyllm_ui.widgets.scaling import Demand
from pyllm_ui.widgets.tables import Column


def size(value: float) -> str:
    return number(value) if isfinite(value) else _("overflows")


state = session.state()
heading(_("What keeps a deep stack trainable?"))
if session.shows("options"):
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for index, title in enumerate(deep_stacks.READY):
            load = partial(session.update, **deep_stacks.ready(title))
            st.button(_(title), key=f"ready_{index}", icon=":material/lightbulb:", on_click=load)
with st.container(horizontal=True, vertical_alignment="bottom", key="depth_controls"):
    controls.slider("depth")
    controls.select("overlay")
    for key in ("init", "norm_place", "residual", "normed"):
        if key != state.deep_stack.overlay:
            controls.option(key, twin=key != "normed")

results = deep_stacks.overlaid(state, Demand(lambda setup: through_depth.cost(setup, state.deep_stack.depth)))
grid = st.grid(3, min_column_width=300)
for draw in (plots.depth.stream, plots.depth.branches, plots.depth.gradient):
    with grid.cell():
        charts.show(draw(results), draw.__name__, 400)

sentences, table = st.columns(2, gap="medium")
with sentences:
    st.markdown(
        "\n".join(f"- {deep_stacks.what_happened(name, stack, state.run.dtype)}" for name, stack in results.items())
    )
    if state.deep_stack.overlay == "norm_place" and (remark := deep_stacks.placement_remark(*results.values())):
        st.markdown(remark)
with table:
    ends = frame(
        {"stack": results},
        rms=[stack.stream[-1] for stack in results.values()],
        first=[stack.gradient[0] for stack in results.values()],
        last=[stack.gradient[-1] for stack in results.values()],
    )
    columns = {
        "stack": Column(_("Stack")),
        "rms": Column(_("Final RMS"), size),
        "first": Column(_("First block's gradient"), size),
        "last": Column(_("Last block's"), size),
        "ratio": Column(_("First / last"), number),
    }
    tables.table("depth", _("At the two ends"), ends.assign(ratio=ends["first"] / ends["last"]), columns)
st.caption(_("Each block has weights of its own, and dropout is off. The loss is cross-entropy against random labels."))
notes.provenance(state.setup)
