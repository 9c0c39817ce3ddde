"""Charts of the signal on its way through the block."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis, index_axis
from pyllm_core.plots.palette import COLOURS
from pyllm_core.text import labels
from pyllm_core.text.formats import number, percent
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.mixing import AttentionMaps, Perturbation, Reordering
    from pyllm_core.experiments.overflow import Stage
    from pyllm_core.experiments.stages import Branches, Stages
    from pyllm_core.experiments.timing import Timing

_ATTENTION, _FFN, _GREY = COLOURS["attention"], COLOURS["ffn"], COLOURS["stream"]


def rms_by_stage(stages: Stages) -> Chart:
    names = [_(labels.STAGES[name][0]) for name in stages.stats]
    colours = [COLOURS[labels.STAGES[name][1]] for name in stages.stats]
    sizes = [stats.rms for stats in stages.stats.values()]
    return elements.labelled_bars(_("Size of the signal"), "RMS", names, sizes, list(map(number, sizes)), colours)


def non_finite_by_stage(shares: Mapping[Stage, float]) -> Chart:
    names, values = [_(labels.TENSORS[name]) for name in shares], list(shares.values())
    colours = [COLOURS["dropout"]] * len(values)
    return elements.labelled_bars(
        _("Values that overflowed"), _("Share of values"), names, values, list(map(percent, values)), colours
    )


def reordering(result: Reordering) -> Chart:
    names = [_("From the usual output"), _("From the usual output, reversed")]
    title = _("Attention's output on the reversed tokens")
    return elements.labelled_bars(
        title, _("RMS distance"), names, result, list(map(number, result)), [_GREY, _ATTENTION]
    )


def input_and_output(stages: Stages) -> Chart:
    series = (stages.input, _("Input"), _GREY), (stages.output, _("Output"), COLOURS["lm_head"])
    return elements.distribution(_("Input and output"), _("Value"), *series)


def added(result: Branches) -> Chart:
    series = (result.attn_out, _("Attention"), _ATTENTION), (result.mlp_out, "FFN", _FFN)
    return elements.distribution(_("What each branch produces"), _("Value"), *series)


def attention(maps: AttentionMaps, index: int) -> Chart:
    weights = maps.weights[index]
    trace = elements.heatmap(weights, _("Weight"), _ATTENTION, top=elements.ceiling(maps.weights))
    x, y = index_axis(_("Key: the token looked at"), len(weights)), index_axis(_("Query"), len(weights), down=True)
    return elements.chart(_("Head {head}", head=maps.first_head + index), [trace], x, y)


def reach(result: Perturbation, whole_block: bool) -> Chart:
    both = np.concatenate((result.ffn.change, result.block.change))
    exponents = np.log10(both[np.isfinite(both) & (both > 0)]).tolist() or [0.0]
    low, high = min(exponents) - 1, max(exponents) + 0.2
    change = (result.block if whole_block else result.ffn).change
    positions, moved = np.arange(len(change)) + result.start, change != 0
    still = positions[~moved]
    traces = [
        elements.bars(positions[moved], change[moved], _("Changed"), _ATTENTION if whole_block else _FFN, width=0.8),
        elements.points(
            still, np.full(len(still), 10 ** (low + 0.06)), _("Exactly the same"), _GREY, 7, "x", hoverinfo="x+name"
        ),
    ]
    y = axis(_("RMS change, log scale"), type="log", dtick=1, range=[low, high])
    title = _("Through the whole block") if whole_block else _("Through the FFN alone")
    return elements.chart(title, traces, index_axis(_("Position"), len(change)), y)


def timing(result: Timing) -> Chart:
    times = [1000 * seconds for seconds in (result.attention, result.ffn, result.total)]
    names, texts = [_("Attention"), "FFN", _("Whole block")], [f"{number(ms)} ms" for ms in times]
    title = _("Forward time on {device}", device=result.device.upper())
    return elements.labelled_bars(title, _("Milliseconds"), names, times, texts, [_ATTENTION, _FFN, _GREY])
