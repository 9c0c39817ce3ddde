"""Charts of deep stacks."""

from collections.abc import Mapping

import numpy as np

from pyllm_core.experiments.depth import Depth
from pyllm_ui import charts
from pyllm_ui.charts import Figure, index_axis
from pyllm_ui.language import _
from pyllm_ui.palette import series


def _by_depth(title: str, y: str, lines: Mapping[str, np.ndarray], first: int) -> Figure:
    traces = [
        charts.line(
            first + np.arange(len(values)),
            np.where(np.isfinite(values), values, np.nan),
            name,
            *style,
            mode="lines+markers",
            marker={"size": 4},
        )
        for (name, values), style in zip(lines.items(), series(), strict=False)
    ]
    values = np.concatenate(list(lines.values()))
    return charts.figure(title, traces, index_axis(_("Block"), len(values) // len(lines)), charts.log_axis(y, values))


def stream(stacks: Mapping[str, Depth]) -> Figure:
    return _by_depth(_("The residual stream"), "RMS", {name: each.stream for name, each in stacks.items()}, 0)


def branches(stacks: Mapping[str, Depth]) -> Figure:
    return _by_depth(_("A block's branches, summed"), "RMS", {name: each.branches for name, each in stacks.items()}, 1)


def gradient(stacks: Mapping[str, Depth]) -> Figure:
    return _by_depth(
        _("The gradient of its weights"), _("Gradient norm"), {name: each.gradient for name, each in stacks.items()}, 1
    )
