"""Charts of a trained model reading a text. Token labels are the visitor's or the model's text, so they are escaped."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis, index_axis
from pyllm_core.plots.palette import COLOURS, series
from pyllm_core.text.formats import number, percent, visible
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.reading_results import EditEffect, LayerStatistics, ModelTrace, Prediction, Ranked

_ATTENTION, _FFN, _GREY, _HEAD = (COLOURS[name] for name in ("attention", "ffn", "stream", "lm_head"))


def _inert(label: str) -> str:
    return elements.inert(visible(label[:24]))


def _rows(labels: Sequence[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(map(_inert, labels))}
    return axis("", autorange="reversed", showgrid=False, zeroline=False, **ticks)


def _bars(values: np.ndarray, texts: Sequence[str], name: str, colour: str) -> elements.Series:
    labelled = {"text": list(texts), "textposition": "outside", "cliponaxis": False, "hoverinfo": "text"}
    return elements.bars(values, np.arange(len(values)), name, colour, orientation="h", **labelled)


def _chances(*values: np.ndarray) -> dict[str, Any]:
    return axis(_("Probability"), tickformat=".0%", range=[0, 1.25 * float(np.nan_to_num(values).max()) or 1])


def next_tokens(top: Ranked, labels: Sequence[str]) -> Chart:
    trace = _bars(top.values, list(map(percent, top.values)), "", _HEAD)
    return elements.chart(_("The next token"), [trace], _chances(top.values), _rows(labels))


def forming(prediction: Prediction, labels: Sequence[str]) -> Chart:
    depths = np.arange(len(prediction.by_depth))
    traces = [
        elements.line(depths, chances, _inert(label), colour, dash, mode="lines+markers")
        for chances, label, (colour, dash) in zip(prediction.by_depth.T, labels[:4], series(), strict=False)
    ]
    y = axis(_("Probability"), tickformat=".0%", rangemode="tozero")
    return elements.chart(_("How the prediction forms"), traces, index_axis(_("Blocks passed"), len(depths)), y)


def firing(trace: ModelTrace) -> Chart:
    layers, tokens = trace.firing.shape
    cells = elements.heatmap(trace.firing, _("Share of neurons"), _FFN)
    return elements.chart(
        _("Neurons that fire"), [cells], index_axis(_("Position"), tokens), index_axis(_("Layer"), layers)
    )


def branches(trained: LayerStatistics, untrained: LayerStatistics | None = None) -> Chart:
    layers = np.arange(len(trained.ffn))
    traces = [
        elements.line(layers, trained.attention, _("Attention"), _ATTENTION, mode="lines+markers"),
        elements.line(layers, trained.ffn, "FFN", _FFN, mode="lines+markers"),
    ]
    if untrained:
        traces += [
            elements.line(layers, untrained.attention, _("Attention at random init"), _ATTENTION, "dot", 2),
            elements.line(layers, untrained.ffn, _("FFN at random init"), _FFN, "dot", 2),
        ]
    y = elements.log_axis(_("Branch RMS / stream RMS"), np.concatenate([trace["y"] for trace in traces]))
    return elements.chart(_("What each branch adds"), traces, index_axis(_("Layer"), len(layers)), y)


def sparsity(title: str, trained: np.ndarray, untrained: np.ndarray) -> Chart:
    layers = np.arange(len(trained))
    traces = [
        elements.line(layers, trained, _("Trained"), _FFN, mode="lines+markers"),
        elements.line(layers, untrained, _("Random init"), _GREY, "dot"),
    ]
    y = axis(_("Share of neurons"), tickformat=".0%", rangemode="tozero")
    return elements.chart(title, traces, index_axis(_("Layer"), len(layers)), y)


def _signed(title: str, x: str, ranked: Ranked, labels: Sequence[str], colours: Sequence[str]) -> Chart:
    trace = _bars(ranked.values, list(map(number, ranked.values)), "", _FFN) | {"marker": {"color": list(colours)}}
    reach = 0.25 * float(np.ptp([*ranked.values, 0]))
    low, high = float(ranked.values.min()), float(ranked.values.max())
    return elements.chart(
        title, [trace], axis(x, range=[low - reach if low < 0 else 0, max(0, high) + reach]), _rows(labels)
    )


def strongest(neurons: Ranked, chosen: int) -> Chart:
    colours = [_FFN if neuron == chosen else _GREY for neuron in neurons.ids]
    return _signed(_("This token's strongest neurons"), _("Activity"), neurons, list(map(str, neurons.ids)), colours)


def ranked(title: str, x: str, result: Ranked, labels: Sequence[str]) -> Chart:
    """Draw a bar for each value, in one colour above zero and another below."""
    return _signed(title, x, result, labels, [_FFN if value > 0 else _ATTENTION for value in result.values])


def promoted(title: str, tokens: Ranked, labels: Sequence[str]) -> Chart:
    return ranked(title, _("Direct effect on the logit"), tokens, labels)


def activity(values: np.ndarray, neuron: int) -> Chart:
    trace = elements.bars(np.arange(len(values)), values, "", _FFN)
    return elements.chart(
        _("Neuron {neuron} over the text", neuron=neuron),
        [trace],
        index_axis(_("Position"), len(values)),
        _("Activity"),
    )


def effect(result: EditEffect, labels: Sequence[str]) -> Chart:
    sides = (result.before, _("Before the edit"), _GREY), (result.after, _("After the edit"), _HEAD)
    traces = [_bars(values, list(map(percent, values)), name, colour) for values, name, colour in sides]
    return elements.chart(_("The next token"), traces, _chances(result.before, result.after), _rows(labels))
