"""Charts of deep stacks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis, index_axis
from pyllm_core.plots.palette import series
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.depth import Depth

_BAND = 0.1
"""The share of the chart's height that a band for zeros or for overflows takes."""


def _band(label: str, rows: int, low: float) -> dict[str, Any]:
    """Return an axis for values that a log axis cannot show, with one row for each stack."""
    ticks = {"tickvals": [(rows - 1) / 2], "ticktext": [label], "showgrid": False, "zeroline": False}
    return axis("", domain=[low, low + _BAND], range=[-1, rows], anchor="x", **ticks)


def _marks(blocks: np.ndarray, row: int, label: str, name: str, colour: str, band: str) -> elements.Series:
    style: dict[str, Any] = {
        "yaxis": band,
        "legendgroup": name,
        "showlegend": False,
        "hoverinfo": "x+name",
        "cliponaxis": False,
    }
    marks = elements.points(blocks, np.full(len(blocks), row), label, colour, 6, "x-thin", **style)
    marks["marker"]["line"] = {"color": colour, "width": 1.5}
    return marks


def _by_depth(title: str, y: str, lines: Mapping[str, np.ndarray], first: int) -> Chart:
    """Draw a line for each stack. Where a line dies, it goes on as crosses in a band below or above the chart."""
    traces = []
    for row, ((name, values), (colour, dash)) in enumerate(zip(lines.items(), series(), strict=False)):
        blocks, overflowed, zero = first + np.arange(len(values)), ~np.isfinite(values), values == 0
        alive = np.where(overflowed | zero, np.nan, values)
        style: dict[str, Any] = {"mode": "lines+markers", "marker": {"size": 4}, "legendgroup": name}
        traces.append(elements.line(blocks, alive, name, colour, dash, **style))
        if zero.any():
            traces.append(_marks(blocks[zero], row, _("Exactly 0"), name, colour, "y2"))
        if overflowed.any():
            traces.append(_marks(blocks[overflowed], row, _("Overflowed"), name, colour, "y3"))

    values = np.concatenate(list(lines.values()))
    across, up, bands = index_axis(_("Block"), len(values) // len(lines)), elements.log_axis(y, values), {}
    up["domain"] = [0, 1]
    if (values == 0).any():
        bands["yaxis2"], up["domain"][0], across["anchor"] = _band("0", len(lines), 0), _BAND, "y2"
    if not np.isfinite(values).all():
        bands["yaxis3"], up["domain"][1] = _band("∞", len(lines), 1 - _BAND), 1 - _BAND
    return elements.chart(title, traces, across, up, **bands)


def stream(stacks: Mapping[str, Depth]) -> Chart:
    return _by_depth(_("The residual stream"), "RMS", {name: each.stream for name, each in stacks.items()}, 0)


def branches(stacks: Mapping[str, Depth]) -> Chart:
    return _by_depth(_("A block's branches, summed"), "RMS", {name: each.branches for name, each in stacks.items()}, 1)


def gradient(stacks: Mapping[str, Depth]) -> Chart:
    return _by_depth(
        _("The gradient of its weights"), _("Gradient norm"), {name: each.gradient for name, each in stacks.items()}, 1
    )
