"""The chart theme and the few kinds of trace that figures are made of.

Figures are plain dicts in plotly's schema. The tests validate them, so that no visitor has to wait for it.
"""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import ArrayLike
from plotly.graph_objects import Figure as PlotlyFigure

from pyllm_core.experiments.summaries import Histogram
from pyllm_ui import session
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS, faded

Figure = dict[str, Any]
Trace = dict[str, Any]


class _Finished(PlotlyFigure):  # type: ignore[misc]
    """Streamlit validates a dict again, which takes most of a chart's time, but takes a Figure's word."""

    def __init__(self, spec: Figure) -> None:
        self._spec = spec

    def to_dict(self) -> Figure:
        return self._spec


def packed(values: ArrayLike) -> dict[str, str]:
    """plotly.js's binary array: a third of the size of the same numbers as text."""
    array = np.ascontiguousarray(values, dtype="<f4")
    shape = {"shape": ", ".join(map(str, array.shape))} if array.ndim > 1 else {}
    return {"dtype": "f4", "bdata": b64encode(array.tobytes()).decode(), **shape}


def inert(text: str) -> str:
    """Escape a user's text. plotly reads tags and entities, and a pair of dollar signs as LaTeX."""
    return escape(text, quote=False).replace("$", "&#36;")


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 14}, "automargin": True, "fixedrange": True, **options}


def log_axis(title: str, values: np.ndarray) -> dict[str, Any]:
    """Ticks at 1, 2 and 5 over a few powers of ten, and at the powers alone over many. Linear where that says more."""
    powers = np.log10(values[np.isfinite(values) & (values > 0)])
    if not powers.size or np.ptp(powers) < 0.7:
        return axis(title, rangemode="tozero")
    if np.ptp(powers) > 3:
        return axis(title, type="log", dtick=int(np.ptp(powers) // 7 + 1))
    ticks = [m * 10.0**e for e in range(int(powers.min()) - 1, int(powers.max()) + 2) for m in (1, 2, 5)]
    return axis(title, type="log", tickvals=ticks, tickformat=",.6~g")


def figure(
    title: str, traces: Sequence[Trace], x: str | dict[str, Any] = "", y: str | dict[str, Any] = "", **layout: Any
) -> Figure:
    axes = {name: axis(it) if isinstance(it, str) else it for name, it in (("xaxis", x), ("yaxis", y)) if it}
    named = sum(bool(trace.get("name")) and trace.get("showlegend", True) for trace in traces)
    return {"data": list(traces), "layout": {"title": {"text": title}, "showlegend": named > 1, **axes, **layout}}


def line(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, dash: str = "solid", width: float = 2.5, **more: Any
) -> Trace:
    style = {"color": colour, "dash": dash, "width": width}
    return {"type": "scatter", "mode": "lines", "x": packed(x), "y": packed(y), "name": name, "line": style, **more}


def points(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, size: int = 6, symbol: str = "circle", **more: Any
) -> Trace:
    marker = {"color": colour, "size": size, "symbol": symbol}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": packed(x),
        "y": packed(y),
        "name": name,
        "marker": marker,
        **more,
    }


def you_are_here(x: float, y: float, text: str, colour: str) -> Trace:
    return points([x], [y], _("Your setting: {value}", value=text), colour, 14, "diamond", cliponaxis=False)


def bars(x: ArrayLike, y: ArrayLike, name: str, colour: str, **more: Any) -> Trace:
    return {"type": "bar", "x": packed(x), "y": packed(y), "name": name, "marker": {"color": colour}, **more}


def labelled_bars(
    title: str, x: str, names: Sequence[str], values: Sequence[float], texts: Sequence[str], colours: Sequence[str]
) -> Figure:
    lengths = np.nan_to_num(values, posinf=0)
    trace = {
        "type": "bar", "orientation": "h", "x": packed(lengths), "y": list(names), "marker": {"color": list(colours)},
        "text": list(texts), "textposition": "outside", "cliponaxis": False, "hoverinfo": "y+text",
    }  # fmt: skip
    across = axis(x, range=[0, 1.3 * float(lengths.max()) or 1])
    return figure(title, [trace], across, axis("", type="category", autorange="reversed"))


def stacked_bars(
    title: str, x: str, rows: Sequence[str], *series: tuple[str, Sequence[float], str], **layout: Any
) -> Figure:
    """Each series has a name, a length in each row, and a colour."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": packed(lengths),
            "y": list(rows),
            "name": name,
            "marker": {"color": colour},
        }
        for name, lengths, colour in series
    ]
    return figure(
        title,
        traces,
        axis(x, tickformat=",~r"),
        axis("", type="category", autorange="reversed"),
        barmode="stack",
        **layout,
    )


def distribution(title: str, x: str, *series: tuple[Histogram, str, str]) -> Figure:
    """Overlaid histograms, each given with its name and colour."""
    traces = []
    for histogram, name, colour in series:
        outline = line(histogram.edges, np.append(histogram.shares, histogram.shares[-1]), name, colour, width=2)
        outline["line"]["shape"] = "hv"
        traces.append(outline | {"fill": "tozeroy", "fillcolor": faded(colour, 0.3)})
    x = _("{quantity}, without the outermost 1%", quantity=x) if series[0][0].trimmed else x
    return figure(title, traces, x, axis(_("Share of values"), tickformat=".0%", rangemode="tozero"))


def ceiling(values: np.ndarray, quantile: float = 0.99) -> float:
    """A top for a colour scale that a few outliers do not wash out."""
    sizes = np.abs(values[np.isfinite(values)])
    return (float(np.quantile(sizes, quantile) or sizes.max()) if sizes.size else 0.0) or 1.0


def heatmap(values: np.ndarray, label: str, colour: str, signed: bool = False, top: float | None = None) -> Trace:
    """Zero is the page's own background, in either theme. A given `top` is marked as open-ended."""
    bar = {"title": {"text": label, "side": "right"}, "thickness": 10, "outlinewidth": 0, "exponentformat": "power"}
    if top:
        bar |= {"tickvals": [0, top / 2, top], "ticktext": ["0", f"{top / 2:.2g}", f"≥ {top:.2g}"]}
    top = top or ceiling(values, 1)
    scale = [[0, faded(colour, 0)], [1, colour]]
    if signed:
        below = COLOURS["attention"]
        scale = [[0, below], [0.5, faded(below, 0)], [0.5, faded(colour, 0)], [1, colour]]
    return {
        "type": "heatmap", "z": packed(values), "zmin": -top if signed else 0, "zmax": top,
        "colorscale": scale, "colorbar": bar, "hoverinfo": "x+y+z",
    }  # fmt: skip


def index_axis(title: str, count: int, down: bool = False) -> dict[str, Any]:
    """Whole-number ticks, for tokens, heads or units."""
    ticks = {"dtick": 1} if count < 8 else {}
    return axis(title, showgrid=False, zeroline=False, autorange="reversed" if down else True, **ticks)


def show(spec: Figure, key: str, height: int = 340) -> None:
    size, height = (19, height * 5 // 4) if session.large_type() else (13, height)
    font, layout = {"size": size}, dict(spec["layout"])
    title = layout["title"]["text"]
    for name in [name for name in layout if name.startswith(("xaxis", "yaxis"))]:
        titled = layout[name]["title"] | {"font": font}
        layout[name] = {"tickfont": font, "exponentformat": "power", **layout[name], "title": titled}
    layout |= {
        "title": {
            "text": title,
            "font": {"size": size + 2},
            "x": 0,
            "xref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8, "l": 2},
        },
        "font": font,
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 3 * size if title else 8, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "font": font,
            "traceorder": "normal",
        },
        "dragmode": False,
        # The browser fills this in with the light or dark theme.
        "template": {"layout": {}},
    }
    config = {
        "displayModeBar": True,
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": key, "scale": 2},
        "locale": "app",
        "locales": {"app": {"dictionary": {"Download plot as a PNG": _("Save as an image")}}},
    }
    st.plotly_chart(
        _Finished({"data": spec["data"], "layout": layout}),
        key=f"chart_{key}",
        config=config,
        height=height,
        alt=title or None,
    )
