"""Charts of the signal on its way through the block."""

import numpy as np

from pyllm_core.experiments.mixing import AttentionMaps, Perturbation
from pyllm_core.experiments.stages import Branches, Stages
from pyllm_core.experiments.timing import Timing
from pyllm_ui import charts, labels
from pyllm_ui.charts import Figure, axis, index_axis
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS

_ATTENTION, _FFN, _GREY = COLOURS["attention"], COLOURS["ffn"], COLOURS["stream"]


def rms_by_stage(stages: Stages) -> Figure:
    names = [_(labels.STAGES[name][0]) for name in stages.stats]
    colours = [COLOURS[labels.STAGES[name][1]] for name in stages.stats]
    sizes = [stats.rms for stats in stages.stats.values()]
    return charts.labelled_bars(_("Size of the signal"), "RMS", names, sizes, list(map(number, sizes)), colours)


def input_and_output(stages: Stages) -> Figure:
    series = (stages.input, _("Input"), _GREY), (stages.output, _("Output"), COLOURS["lm_head"])
    return charts.distribution(_("Input and output"), _("Value"), *series)


def added(result: Branches) -> Figure:
    series = (result.attn_out, _("Attention"), _ATTENTION), (result.mlp_out, "FFN", _FFN)
    return charts.distribution(_("What each branch produces"), _("Value"), *series)


def attention(maps: AttentionMaps, index: int, head: int) -> Figure:
    weights = maps.weights[index]
    trace = charts.heatmap(weights, _("Weight"), _ATTENTION, top=charts.ceiling(maps.weights))
    x, y = index_axis(_("Key: the token looked at"), len(weights)), index_axis(_("Query"), len(weights), down=True)
    return charts.figure(_("Head {head}", head=head), [trace], x, y)


def reach(result: Perturbation, whole_block: bool) -> Figure:
    both = np.concatenate((result.ffn.change, result.block.change))
    exponents = np.log10(both[np.isfinite(both) & (both > 0)]).tolist() or [0.0]
    low, high = min(exponents) - 1, max(exponents) + 0.2
    change = (result.block if whole_block else result.ffn).change
    positions, moved = np.arange(len(change)) + result.start, change != 0
    still = positions[~moved]
    traces = [
        charts.bars(positions[moved], change[moved], _("Changed"), _ATTENTION if whole_block else _FFN, width=0.8),
        charts.points(
            still, np.full(len(still), 10 ** (low + 0.06)), _("Exactly the same"), _GREY, 7, "x", hoverinfo="x+name"
        ),
    ]
    y = axis(_("RMS change, log scale"), type="log", dtick=1, range=[low, high])
    title = _("Through the whole block") if whole_block else _("Through the FFN alone")
    return charts.figure(title, traces, index_axis(_("Position"), len(change)), y)


def timing(result: Timing) -> Figure:
    times = [1000 * seconds for seconds in (result.attention, result.ffn, result.total)]
    names, texts = [_("Attention"), "FFN", _("Whole block")], [f"{number(ms)} ms" for ms in times]
    title = _("Forward time on {device}", device=result.device.upper())
    return charts.labelled_bars(title, _("Milliseconds"), names, times, texts, [_ATTENTION, _FFN, _GREY])
