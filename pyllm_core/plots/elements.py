"""The axes and series that charts are made of."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyllm_core.plots.palette import COLOURS, faded
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.infrastructure.summaries import Histogram

Chart = dict[str, Any]
"""What plotly calls a figure: its `data` and `layout`."""
Series = dict[str, Any]
"""What plotly calls a trace: one line, or one set of points or bars."""


def inert(text: str) -> str:
    """Escape a user's text. plotly reads tags and entities, and a pair of dollar signs as LaTeX."""
    return escape(text, quote=False).replace("$", "&#36;")


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 14}, "automargin": True, "fixedrange": True, **options}


def log_axis(title: str, values: np.ndarray) -> dict[str, Any]:
    """Return a log axis for the values, or a linear one if they span less than a factor of five."""
    powers = np.log10(values[np.isfinite(values) & (values > 0)])
    if not powers.size or np.ptp(powers) < 0.7:
        return axis(title, rangemode="tozero")
    if np.ptp(powers) > 3:
        return axis(title, type="log", dtick=int(np.ptp(powers) // 7 + 1))
    ticks = [m * 10.0**e for e in range(int(powers.min()) - 1, int(powers.max()) + 2) for m in (1, 2, 5)]
    return axis(title, type="log", tickvals=ticks, tickformat=",.6~g")


def chart(
    title: str, traces: Sequence[Series], x: str | dict[str, Any] = "", y: str | dict[str, Any] = "", **layout: Any
) -> Chart:
    """Put series together. An axis is given whole or by its title. Several named series get a legend."""
    axes = {
        name: axis(given) if isinstance(given, str) else given for name, given in (("xaxis", x), ("yaxis", y)) if given
    }
    named = [trace for trace in traces if trace.get("name") and trace.get("showlegend", True)]
    return {"data": list(traces), "layout": {"title": {"text": title}, "showlegend": len(named) > 1, **axes, **layout}}


def line(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, dash: str = "solid", width: float = 2.5, **more: Any
) -> Series:
    style = {"color": colour, "dash": dash, "width": width}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": np.asarray(x),
        "y": np.asarray(y),
        "name": name,
        "line": style,
        **more,
    }


def points(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, size: int = 6, symbol: str = "circle", **more: Any
) -> Series:
    marker = {"color": colour, "size": size, "symbol": symbol}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": np.asarray(x),
        "y": np.asarray(y),
        "name": name,
        "marker": marker,
        **more,
    }


def you_are_here(x: float, y: float, text: str, colour: str) -> Series:
    return points([x], [y], _("Your setting: {value}", value=text), colour, 14, "diamond", cliponaxis=False)


def bars(x: ArrayLike, y: ArrayLike, name: str, colour: str, **more: Any) -> Series:
    return {"type": "bar", "x": np.asarray(x), "y": np.asarray(y), "name": name, "marker": {"color": colour}, **more}


def labelled_bars(
    title: str, x: str, names: Sequence[str], values: Sequence[float], texts: Sequence[str], colours: Sequence[str]
) -> Chart:
    lengths = np.nan_to_num(values, posinf=0)
    trace = {
        "type": "bar", "orientation": "h", "x": lengths, "y": list(names), "marker": {"color": list(colours)},
        "text": list(texts), "textposition": "outside", "cliponaxis": False, "hoverinfo": "y+text",
    }  # fmt: skip
    across = axis(x, range=[0, 1.3 * float(lengths.max()) or 1])
    return chart(title, [trace], across, axis("", type="category", autorange="reversed"))


def stacked_bars(
    title: str, x: str, rows: Sequence[str], *series: tuple[str, Sequence[float], str], **layout: Any
) -> Chart:
    """Draw one bar for each row. Each series has a name, a length in each row, and a colour."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": np.asarray(lengths),
            "y": list(rows),
            "name": name,
            "marker": {"color": colour},
        }
        for name, lengths, colour in series
    ]
    return chart(
        title,
        traces,
        axis(x, tickformat=",~r"),
        axis("", type="category", autorange="reversed"),
        barmode="stack",
        **layout,
    )


def distribution(title: str, x: str, *series: tuple["Histogram", str, str]) -> Chart:
    """Overlay histograms, each given with its name and colour."""
    traces = []
    for histogram, name, colour in series:
        outline = line(histogram.edges, np.append(histogram.shares, histogram.shares[-1]), name, colour, width=2)
        outline["line"]["shape"] = "hv"
        traces.append(outline | {"fill": "tozeroy", "fillcolor": faded(colour, 0.3)})
    x = _("{quantity}, without the outermost 1%", quantity=x) if series[0][0].trimmed else x
    return chart(title, traces, x, axis(_("Share of values"), tickformat=".0%", rangemode="tozero"))


def ceiling(values: np.ndarray, quantile: float = 0.99) -> float:
    """Return the top of a colour scale, below the few outliers that would wash it out."""
    sizes = np.abs(values[np.isfinite(values)])
    return (float(np.quantile(sizes, quantile) or sizes.max()) if sizes.size else 0.0) or 1.0


def heatmap(values: np.ndarray, label: str, colour: str, signed: bool = False, top: float | None = None) -> Series:
    """Draw a matrix, with zero as the page's own background. A given `top` is marked as open-ended."""
    bar = {"title": {"text": label, "side": "right"}, "thickness": 10, "outlinewidth": 0, "exponentformat": "power"}
    if top:
        bar |= {"tickvals": [0, top / 2, top], "ticktext": ["0", f"{top / 2:.2g}", f"≥ {top:.2g}"]}
    top = top or ceiling(values, 1)
    scale = [[0, faded(colour, 0)], [1, colour]]
    if signed:
        below = COLOURS["attention"]
        scale = [[0, below], [0.5, faded(below, 0)], [0.5, faded(colour, 0)], [1, colour]]
    return {
        "type": "heatmap", "z": np.asarray(values), "zmin": -top if signed else 0, "zmax": top,
        "colorscale": scale, "colorbar": bar, "hoverinfo": "x+y+z",
    }  # fmt: skip


def index_axis(title: str, count: int, down: bool = False) -> dict[str, Any]:
    """Return an axis with whole-number ticks, for tokens, heads or units."""
    ticks = {"dtick": 1} if count < 8 else {}
    return axis(title, showgrid=False, zeroline=False, autorange="reversed" if down else True, **ticks)
