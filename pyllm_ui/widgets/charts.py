"""Puts a chart on the page."""

from base64 import b64encode
from typing import Any

import numpy as np
import streamlit as st

from pyllm_core.plots.elements import Chart
from pyllm_core.plots.theme import themed
from pyllm_core.text.translation import _
from pyllm_ui.internals.streamlit_api import UncheckedFigure
from pyllm_ui.state import session


def _packed(values: Any) -> Any:
    """Turn an array into plotly.js's binary form, which is a third of the size of the same numbers as text."""
    if not isinstance(values, np.ndarray):
        return values
    # Results are float32, apart from those that need the range of float64.
    kind = "f8" if values.dtype == np.float64 else "f4"
    shape = {"shape": ", ".join(map(str, values.shape))} if values.ndim > 1 else {}
    return {"dtype": kind, "bdata": b64encode(values.astype(f"<{kind}").tobytes()).decode(), **shape}


def show(chart: Chart, key: str, height: int = 340) -> None:
    font_size = 13
    if session.large_type():
        font_size, height = 19, height * 5 // 4
    data = [{name: _packed(value) for name, value in series.items()} for series in chart["data"]]
    # The browser fills the empty template in with the light or dark theme.
    layout = themed(chart, height, font_size)["layout"] | {"dragmode": False, "template": {"layout": {}}}
    config = {
        "displayModeBar": True,
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": key, "scale": 2},
        "locale": "app",
        "locales": {"app": {"dictionary": {"Download plot as a PNG": _("Save as an image")}}},
    }
    figure = UncheckedFigure({"data": data, "layout": layout})
    st.plotly_chart(figure, key=f"chart_{key}", config=config, height=height, alt=layout["title"]["text"] or None)
