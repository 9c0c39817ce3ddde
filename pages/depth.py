"""A stack of the visitor's block at init: one pass forward, and one back."""

from functools import partial

import numpy as np
import streamlit as st

from pyllm_core.experiments import through_depth
from pyllm_ui import charts, controls, frame, panels, session, stacks, tables
from pyllm_ui.figures import depth as figures
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.scaling import Demand
from pyllm_ui.tables import Column

state = session.state()
frame.heading(_("What keeps a deep stack trainable?"))
if session.shows("options"):
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for index, title in enumerate(stacks.READY):
            load = partial(session.update, **stacks.ready(title))
            st.button(_(title), key=f"ready_{index}", icon=":material/lightbulb:", on_click=load)
with st.container(horizontal=True, vertical_alignment="bottom", key="depth_controls"):
    controls.slider("depth")
    controls.select("overlay")
    for key in ("init", "norm_place", "residual", "normed"):
        if key != state.deep.overlay:
            controls.fitting(key, twin=key != "normed")

results = stacks.overlaid(state, Demand(lambda setup: through_depth.cost(setup, state.deep.depth)))
grid = st.grid(3, min_column_width=300)
for draw in (figures.stream, figures.branches, figures.gradient):
    with grid.cell():
        charts.show(draw(results), draw.__name__, 400)

sentences, table = st.columns(2, gap="medium")
with sentences:
    st.markdown("\n".join(f"- {stacks.what_happened(name, stack, state.run.dtype)}" for name, stack in results.items()))
    if state.deep.overlay == "norm_place" and (remark := stacks.placement_remark(*results.values())):
        st.markdown(remark)
with table, np.errstate(all="ignore"):
    rows = [
        (name, stack.stream[-1], stack.gradient[0], stack.gradient[-1], stack.gradient[0] / stack.gradient[-1])
        for name, stack in results.items()
    ]
    titles = (_("Final RMS"), _("First block's gradient"), _("Last block's"), _("First / last"))
    columns = [Column(_("Stack")), *(Column(title, number) for title in titles)]
    tables.table("depth", _("At the two ends"), columns, rows)
st.caption(_("Each block has weights of its own, and dropout is off. The loss is cross-entropy against random labels."))
panels.provenance()
