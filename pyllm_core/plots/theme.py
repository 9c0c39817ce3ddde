"""The one look of every chart, in the app and in a notebook."""

from typing import TYPE_CHECKING

from pyllm_core.plots.elements import Chart

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def themed(chart: Chart, height: int = 340, font_size: int = 13) -> Chart:
    """Return the chart with its type sizes, margins and legend. Its background is left to the page."""
    font, layout = {"size": font_size}, dict(chart["layout"])
    for name in [name for name in layout if name.startswith(("xaxis", "yaxis"))]:
        titled = layout[name]["title"] | {"font": font}
        layout[name] = {"tickfont": font, "exponentformat": "power", **layout[name], "title": titled}
    title = layout["title"]["text"]
    layout |= {
        "title": {
            "text": title,
            "font": {"size": font_size + 2},
            "x": 0,
            "xref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8, "l": 2},
        },
        "font": font,
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 3 * font_size if title else 8, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "font": font,
            "traceorder": "normal",
        },
    }
    return {"data": chart["data"], "layout": layout}


def as_figure(chart: Chart) -> "Figure":
    """Return the chart as a plotly Figure that can be zoomed."""
    from plotly.graph_objects import Figure

    figure = Figure(themed(chart, height=400)).update_layout(template="plotly_white")
    return figure.update_xaxes(fixedrange=False).update_yaxes(fixedrange=False)
