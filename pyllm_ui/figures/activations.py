"""Charts of activation functions and of the FFN at work."""

from collections.abc import Sequence

import numpy as np

from pyllm_core import experiments
from pyllm_core.experiments.activity import Activity
from pyllm_core.experiments.affine_fit import Linearity
from pyllm_core.experiments.dead_units import NEAR_ZERO, Sparsity
from pyllm_core.experiments.routing import Routing
from pyllm_core.spec.variants import Activation
from pyllm_ui import charts, labels
from pyllm_ui.charts import Figure, axis, index_axis
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS, CURVES, faded

_FFN, _GREY = COLOURS["ffn"], COLOURS["stream"]


def curves(names: Sequence[Activation], slopes: bool = False) -> Figure:
    """The first name is the block's own activation, drawn bold in the FFN's colour."""
    traces = []
    for name in names:
        curve, label = experiments.curve(name), _(labels.ACTIVATIONS[name])
        style = (_FFN, "solid", 4) if name == names[0] else (*CURVES[name], 2.5)
        traces.append(charts.line(curve.x, curve.slope if slopes else curve.value, label, *style))
    # ReLU² and the identity would otherwise flatten the region where the others differ.
    y = axis("f′(x)" if slopes else "f(x)", range=[-0.3, 2.2 if "relu2" in names else 1.3] if slopes else [-1.1, 3.1])
    return charts.figure(
        _("Derivative") if slopes else _("Activation function"), traces, axis("x", zeroline=True), y, showlegend=True
    )


def before_and_after(activity: Activity) -> Figure:
    title = _("The gate in the real FFN") if activity.value else _("Hidden units in the real FFN")
    before, after = (activity.before, _("Before the activation"), _GREY), (activity.after, _("After it"), _FFN)
    return charts.distribution(title, _("Value"), before, after)


def value_and_product(activity: Activity) -> Figure:
    assert activity.value and activity.product
    value, product = (activity.value, _("Value, up(x)"), _GREY), (activity.product, _("Gate × value"), _FFN)
    return charts.distribution(_("What the gate lets through"), _("Value"), value, product)


def gate(activation: Activation) -> Figure:
    result = experiments.gate_map(activation)
    steps = charts.packed(result.axis)
    trace = charts.heatmap(result.product, _("Gate × value"), _FFN, signed=True) | {"x": steps, "y": steps}
    trace |= {
        "type": "contour",
        "ncontours": 24,
        "line": {"width": 0.6, "color": _GREY},
        "contours": {"coloring": "heatmap", "showlabels": True, "labelfont": {"color": _GREY}},
    }
    title = f"{_(labels.ACTIVATIONS[activation])}(g) × v"
    return charts.figure(title, [trace], _("Gate input g"), _("Value v"))


def gate_slices(activation: Activation) -> Figure:
    gates = (-2.0, -1.0, 0.0, 1.0, 2.0)
    factors = experiments.evaluate(activation, gates).value
    styles = [
        (COLOURS["attention"], "solid"),
        (COLOURS["attention"], "dash"),
        (_GREY, "dot"),
        (_FFN, "dash"),
        (_FFN, "solid"),
    ]
    traces = [
        charts.line([-4, 4], [-4 * factor, 4 * factor], f"g = {g:g}: × {factor + 0:.2f}", *style)
        for g, factor, style in zip(gates, factors, styles, strict=True)
    ]
    return charts.figure(_("The gate sets the slope"), traces, _("Value v"), _("Gate × value"))


def neurons(activity: Activity) -> Figure:
    tokens, units = activity.neurons.shape
    trace = charts.heatmap(activity.neurons, _("Activity"), _FFN, signed=True)
    return charts.figure(
        _("Token by neuron"), [trace], index_axis(_("Neuron"), units), index_axis(_("Token"), tokens, down=True)
    )


def sparsity(result: Sparsity) -> Figure:
    traces = [
        charts.line(result.bias, result.zeros, _("Zero values"), _FFN),
        charts.line(result.bias, result.dead, _("Dead units"), COLOURS["lm_head"], "dash"),
        charts.line(result.bias, result.near_zero, _("Within {limit} of zero", limit=NEAR_ZERO), _GREY, "dot", 2),
    ]
    at = result.chosen
    traces.append(
        charts.points(
            [result.bias[at]] * 2, [result.zeros[at], result.dead[at]], _("Your setting"), _FFN, 13, "diamond"
        )
    )
    y = axis(_("Proportion"), tickformat=".0%", range=[-0.04, 1.04])
    return charts.figure(_("Zeros against dead units"), traces, _("Bias added before the activation"), y)


def linearity(result: Linearity) -> Figure:
    ends = [np.min(result.actual), np.max(result.actual)]
    traces = [
        charts.points(result.fitted, result.actual, _("One output value"), faded(_FFN, 0.6)),
        charts.line(ends, ends, _("A perfectly linear FFN"), _GREY, "dash"),
    ]
    return charts.figure(
        _("The FFN against its best linear fit"), traces, _("Best affine map's output"), _("The FFN's output")
    )


def routes(result: Routing) -> Figure:
    tokens, experts = result.weights.shape
    trace = charts.heatmap(result.weights, _("Weight"), _FFN)
    return charts.figure(
        _("Where each token goes"), [trace], index_axis(_("Expert"), experts), index_axis(_("Token"), tokens, down=True)
    )


def load(result: Routing) -> Figure:
    experts, even = len(result.load), float(result.load.mean())
    traces = [
        charts.bars(np.arange(experts), result.load, _("Measured"), _FFN),
        charts.line([-0.5, experts - 0.5], [even, even], _("An even load"), _GREY, "dash"),
    ]
    return charts.figure(
        _("Expert load"), traces, index_axis(_("Expert"), experts), axis(_("Share of tokens"), tickformat=".0%")
    )
