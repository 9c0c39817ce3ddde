"""Charts of a race."""

from collections.abc import Mapping, Sequence

import numpy as np

from pyllm_core.training.racing import Standing
from pyllm_core.training.verdict import Gap
from pyllm_ui import charts
from pyllm_ui.charts import Figure, axis
from pyllm_ui.language import N_, _
from pyllm_ui.palette import faded, series

TITLES = {
    "held_out": (N_("Held-out loss"), N_("Loss (nats per byte)")),
    "train": (N_("Training loss"), N_("Loss (nats per byte)")),
    "silent": (N_("Sparsity: activation inputs ≤ 0"), N_("Share of values")),
    "dead": (N_("Dead units: never above 0"), N_("Share of neurons")),
}


def curves(standings: Mapping[str, Standing], curve: str, steps: int) -> Figure:
    """The mean over seeds as a line, in a band from the lowest seed to the highest."""
    title, y = map(_, TITLES[curve])
    traces, is_loss = [], curve in ("train", "held_out")
    for (name, standing), (colour, dash) in zip(standings.items(), series(), strict=False):
        # The loss before any training would squeeze all that follows into the bottom of the chart.
        x, values = np.array(standing.steps[is_loss:]), standing.curves[curve][is_loss:]
        sound = np.isfinite(values).all(1)
        x, values = x[sound], values[sound]
        band: charts.Trace = {
            "fill": "toself",
            "fillcolor": faded(colour, 0.2),
            "showlegend": False,
            "hoverinfo": "skip",
        }
        traces += [
            charts.line([*x, *x[::-1]], [*values.min(1), *values.max(1)[::-1]], name, colour, width=0, **band),
            charts.line(x, values.mean(1), name, colour, dash, mode="lines" if len(x) > 1 else "markers"),
        ]
    up = axis(y) if is_loss else axis(y, tickformat=".0%", range=[-0.03, 1.03])
    figure = charts.figure(
        title, traces or [charts.line([], [], "", "gray")], axis(_("Training step"), range=[0, steps]), up
    )
    if not traces:
        figure["layout"]["yaxis"]["showticklabels"] = False
        note = {"text": _("No run yet"), "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}
        figure["layout"]["annotations"] = [note]
    return figure


def differences(gaps: Sequence[Gap], names: Mapping[str, str]) -> Figure:
    """Draw each contender's distance from the leader: a dot for each seed, and the mean with its interval."""
    styles = dict(zip(names, series(), strict=False))
    traces = []
    for row, gap in enumerate(gaps):
        name, (colour, _dash) = names[gap.other], styles[gap.other]
        interval = {"type": "constant", "value": gap.margin, "color": colour, "thickness": 2.5, "width": 8}
        traces += [
            charts.points(
                gap.by_seed, [row + 0.22] * len(gap.by_seed), name, faded(colour, 0.6), 7, hoverinfo="x+name"
            ),
            charts.points([gap.gap], [row], name, colour, 13, "diamond", error_x=interval, hoverinfo="x+name"),
        ]
    leader = names[gaps[0].leader]
    across = axis(_("Extra loss (nats per byte)"), rangemode="tozero")
    labels = {"tickvals": list(range(len(gaps))), "ticktext": [names[gap.other] for gap in gaps]}
    down = axis("", range=[len(gaps) - 0.4, -0.6], showgrid=False, zeroline=False, **labels)
    level: dict[str, object] = {"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper"}
    level["line"] = {"color": styles[gaps[0].leader][0], "dash": "dash", "width": 2}
    title = _("Final held-out loss above {leader}'s", leader=leader)
    return charts.figure(title, traces, across, down, showlegend=False, shapes=[level])
