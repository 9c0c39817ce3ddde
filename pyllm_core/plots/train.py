"""Charts of a race."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis
from pyllm_core.plots.palette import faded, series
from pyllm_core.text.translation import N_, _

if TYPE_CHECKING:
    from pyllm_core.training.results import ContenderResult
    from pyllm_core.training.verdict import Gap

TITLES = {
    "held_out": (N_("Held-out loss"), N_("Loss (nats per byte)")),
    "train": (N_("Training loss"), N_("Loss (nats per byte)")),
    "silent": (N_("Activation inputs that are ≤ 0"), N_("Share of values")),
    "dead": (N_("Units whose input is never above 0"), N_("Share of neurons")),
}


def curves(
    standings: Mapping[str, ContenderResult], curve: str, steps: int, label: Callable[[str], str] = str
) -> Chart:
    """Draw the mean over seeds as a line, in a band from the lowest seed to the highest."""
    title, y = map(_, TITLES[curve])
    traces, is_loss = [], curve in ("train", "held_out")
    for (contender, standing), (colour, dash) in zip(standings.items(), series(), strict=False):
        name = label(contender)
        # The loss before any training would squeeze all that follows into the bottom of the chart.
        first = 1 if is_loss else 0
        x, values = np.array(standing.steps[first:]), standing.curves[curve][first:]
        sound = np.isfinite(values).all(1)
        x, values = x[sound], values[sound]
        band: elements.Series = {
            "fill": "toself",
            "fillcolor": faded(colour, 0.2),
            "showlegend": False,
            "hoverinfo": "skip",
        }
        traces += [
            elements.line([*x, *x[::-1]], [*values.min(1), *values.max(1)[::-1]], name, colour, width=0, **band),
            elements.line(x, values.mean(1), name, colour, dash, mode="lines" if len(x) > 1 else "markers"),
        ]
    up = axis(y) if is_loss else axis(y, tickformat=".0%", range=[-0.03, 1.03])
    figure = elements.chart(
        title, traces or [elements.line([], [], "", "gray")], axis(_("Training step"), range=[0, steps]), up
    )
    if not traces:
        figure["layout"]["yaxis"]["showticklabels"] = False
        note = {"text": _("No run yet"), "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}
        figure["layout"]["annotations"] = [note]
    return figure


def differences(gaps: Sequence[Gap], names: Mapping[str, str]) -> Chart:
    """Draw each contender's distance from the leader: a dot for each seed, and the mean with its interval."""
    styles = dict(zip(names, series(), strict=False))
    traces = []
    for row, gap in enumerate(gaps):
        name, (colour, _dash) = names[gap.other], styles[gap.other]
        interval = {"type": "constant", "value": gap.margin, "color": colour, "thickness": 2.5, "width": 8}
        traces += [
            elements.points(
                gap.by_seed, [row + 0.22] * len(gap.by_seed), name, faded(colour, 0.6), 7, hoverinfo="x+name"
            ),
            elements.points([gap.gap], [row], name, colour, 13, "diamond", error_x=interval, hoverinfo="x+name"),
        ]
    leader = names[gaps[0].leader]
    across = axis(_("Extra loss (nats per byte)"), rangemode="tozero")
    labels = {"tickvals": list(range(len(gaps))), "ticktext": [names[gap.other] for gap in gaps]}
    down = axis("", range=[len(gaps) - 0.4, -0.6], showgrid=False, zeroline=False, **labels)
    level: dict[str, object] = {"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper"}
    level["line"] = {"color": styles[gaps[0].leader][0], "dash": "dash", "width": 2}
    title = _("Final held-out loss above {leader}'s", leader=leader)
    return elements.chart(title, traces, across, down, showlegend=False, shapes=[level])
