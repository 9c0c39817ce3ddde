"""Charts of a trained model reading a text. Token labels are the visitor's or the model's text, so they are escaped."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyllm_core.experiments.reading import Effect, Layers, Prediction, Ranked
from pyllm_ui import charts
from pyllm_ui.charts import Figure, axis, index_axis
from pyllm_ui.formats import number, percent, visible
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS, series

_ATTENTION, _FFN, _GREY, _HEAD = (COLOURS[name] for name in ("attention", "ffn", "stream", "lm_head"))


def _inert(label: str) -> str:
    return charts.inert(visible(label[:24]))


def _rows(labels: Sequence[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(map(_inert, labels))}
    return axis("", autorange="reversed", showgrid=False, zeroline=False, **ticks)


def _bars(values: np.ndarray, texts: Sequence[str], name: str, colour: str) -> charts.Trace:
    labelled = {"text": list(texts), "textposition": "outside", "cliponaxis": False, "hoverinfo": "text"}
    return charts.bars(values, np.arange(len(values)), name, colour, orientation="h", **labelled)


def _chances(*values: np.ndarray) -> dict[str, Any]:
    return axis(_("Probability"), tickformat=".0%", range=[0, 1.25 * float(np.nan_to_num(values).max()) or 1])


def next_tokens(top: Ranked, labels: Sequence[str]) -> Figure:
    trace = _bars(top.values, list(map(percent, top.values)), "", _HEAD)
    return charts.figure(_("The next token"), [trace], _chances(top.values), _rows(labels))


def forming(prediction: Prediction, labels: Sequence[str]) -> Figure:
    depths = np.arange(len(prediction.by_depth))
    traces = [
        charts.line(depths, chances, _inert(label), colour, dash, mode="lines+markers")
        for chances, label, (colour, dash) in zip(prediction.by_depth.T, labels[:4], series(), strict=False)
    ]
    y = axis(_("Probability"), tickformat=".0%", rangemode="tozero")
    return charts.figure(_("How the prediction forms"), traces, index_axis(_("Blocks passed"), len(depths)), y)


def branches(trained: Layers, untrained: Layers) -> Figure:
    layers = np.arange(len(trained.ffn))
    traces = [
        charts.line(layers, trained.attention, _("Attention"), _ATTENTION, mode="lines+markers"),
        charts.line(layers, trained.ffn, "FFN", _FFN, mode="lines+markers"),
        charts.line(layers, untrained.attention, _("Attention at random init"), _ATTENTION, "dot", 2),
        charts.line(layers, untrained.ffn, _("FFN at random init"), _FFN, "dot", 2),
    ]
    y = charts.log_axis(_("Branch RMS / stream RMS"), np.concatenate((*trained[:2], *untrained[:2])))
    return charts.figure(_("What each branch adds"), traces, index_axis(_("Layer"), len(layers)), y)


def sparsity(title: str, trained: np.ndarray, untrained: np.ndarray) -> Figure:
    layers = np.arange(len(trained))
    traces = [
        charts.line(layers, trained, _("Trained"), _FFN, mode="lines+markers"),
        charts.line(layers, untrained, _("Random init"), _GREY, "dot"),
    ]
    y = axis(_("Share of neurons"), tickformat=".0%", rangemode="tozero")
    return charts.figure(title, traces, index_axis(_("Layer"), len(layers)), y)


def _signed(title: str, x: str, ranked: Ranked, labels: Sequence[str], colours: Sequence[str]) -> Figure:
    trace = _bars(ranked.values, list(map(number, ranked.values)), "", _FFN) | {"marker": {"color": list(colours)}}
    reach = 0.25 * float(np.ptp([*ranked.values, 0]))
    low, high = float(ranked.values.min()), float(ranked.values.max())
    return charts.figure(
        title, [trace], axis(x, range=[low - reach if low < 0 else 0, max(0, high) + reach]), _rows(labels)
    )


def strongest(neurons: Ranked, chosen: int) -> Figure:
    colours = [_FFN if neuron == chosen else _GREY for neuron in neurons.ids]
    return _signed(_("This token's strongest neurons"), _("Activity"), neurons, list(map(str, neurons.ids)), colours)


def promoted(title: str, tokens: Ranked, labels: Sequence[str]) -> Figure:
    colours = [_FFN if value > 0 else _ATTENTION for value in tokens.values]
    return _signed(title, _("Direct effect on the logit"), tokens, labels, colours)


def activity(values: np.ndarray, neuron: int) -> Figure:
    trace = charts.bars(np.arange(len(values)), values, "", _FFN)
    return charts.figure(
        _("Neuron {neuron} over the text", neuron=neuron),
        [trace],
        index_axis(_("Position"), len(values)),
        _("Activity"),
    )


def effect(result: Effect, labels: Sequence[str]) -> Figure:
    sides = (result.before, _("Before the edit"), _GREY), (result.after, _("After the edit"), _HEAD)
    traces = [_bars(values, list(map(percent, values)), name, colour) for values, name, colour in sides]
    return charts.figure(_("The next token"), traces, _chances(result.before, result.after), _rows(labels))
