"""A stack of the visitor's block at init: one pass forward, and one back."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pyllm_ui import charts, controls, frame, panels, session, stacks, tables
from pyllm_ui.figures import depth as figures
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.state import DEFAULTS
from pyllm_ui.tables import Column

SWITCHES = ("init", "init_scale", "norm_place", "residual", "normed")

state = session.state()
frame.heading(_("What keeps a deep stack trainable?"))
if session.shows("options"):
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for index, (title, changes) in enumerate(stacks.READY.items()):
            load = partial(session.update, **{key: DEFAULTS[key] for key in SWITCHES} | changes)
            st.button(_(title), key=f"ready_{index}", icon=":material/lightbulb:", on_click=load)
with st.container(horizontal=True, vertical_alignment="bottom", key="depth_controls"):
    controls.slider("depth")
    controls.select("overlay")
    for key in ("init", "norm_place", "residual", "normed"):
        if key != state.deep.overlay:
            controls.fitting(key, twin=key != "normed")

results = stacks.overlaid(state)
grid = st.grid(3, min_column_width=300)
for draw in (figures.stream, figures.branches, figures.gradient):
    with grid.cell():
        charts.show(draw(results), draw.__name__, 400)

with np.errstate(all="ignore"):
    rows: list[tuple[Any, ...]] = [
        (
            name,
            *map(float, (each.stream[-1], each.gradient[0], each.gradient[-1], each.gradient[0] / each.gradient[-1])),
        )
        for name, each in results.items()
    ]
table, side = st.columns([3, 2], gap="medium")
with table:
    titles = (_("Final RMS"), _("First block's gradient"), _("Last block's"), _("First / last"))
    tables.table(
        "depth", _("At the two ends"), [Column(_("Stack")), *(Column(title, number) for title in titles)], rows
    )
name, rms, _first, gradient, _ratio = max(rows, key=lambda row: np.nan_to_num(abs(np.log(row[1] or np.nan))))
side.markdown(
    _(
        "{name}: after {depth} blocks the RMS is {rms}, and the last block's gradient {gradient}. "
        "A stack is easy to train when neither runs away as it deepens: move the slider and see which lines do.",
        name=name,
        depth=state.deep.depth,
        rms=number(rms),
        gradient=number(gradient),
    )
)
if not all(np.isfinite(values).all() and values.all() for each in results.values() for values in each):
    side.markdown(
        _("A missing line or a dash means values of zero, or beyond the range of {dtype}.", dtype=state.run.dtype)
    )
st.caption(_("Each block has weights of its own, and dropout is off. The loss is cross-entropy against random labels."))
panels.provenance()
