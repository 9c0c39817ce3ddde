"""Charts of activation functions and of the FFN at work."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis, index_axis
from pyllm_core.plots.palette import COLOURS, activation_style, faded
from pyllm_core.spec.variants import ACTIVATION_LABELS
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.activity import Activity
    from pyllm_core.experiments.affine_fit import Linearity
    from pyllm_core.experiments.curves import Curve, GateMap
    from pyllm_core.experiments.dead_units import Sparsity
    from pyllm_core.experiments.routing import Routing

_FFN, _GREY = COLOURS["ffn"], COLOURS["stream"]


def curves(shown: Sequence[Curve], slopes: bool = False) -> Chart:
    """Draw activation functions or their derivatives. The first is drawn bold, in the FFN's colour."""
    traces = []
    for curve in shown:
        style = (_FFN, "solid", 4) if curve is shown[0] else (*activation_style(curve.activation), 2.5)
        label = _(ACTIVATION_LABELS[curve.activation])
        traces.append(elements.line(curve.x, curve.slope if slopes else curve.value, label, *style))
    # The ranges are fixed, or a steep function would flatten the region where the others differ.
    if slopes:
        steepest = max(float(curve.slope.max()) for curve in shown)
        title, y = _("Derivative"), axis("f′(x)", range=[-0.3, 2.2 if steepest > 1.3 else 1.3])
    else:
        title, y = _("Activation function"), axis("f(x)", range=[-1.1, 3.1])
    return elements.chart(title, traces, axis("x", zeroline=True), y, showlegend=True)


def before_and_after(activity: Activity) -> Chart:
    title = _("The gate in the real FFN") if activity.value else _("Hidden units in the real FFN")
    before, after = (activity.before, _("Before the activation"), _GREY), (activity.after, _("After it"), _FFN)
    return elements.distribution(title, _("Value"), before, after)


def value_and_product(activity: Activity) -> Chart:
    assert activity.value and activity.product
    value, product = (activity.value, _("Value, up(x)"), _GREY), (activity.product, _("Gate × value"), _FFN)
    return elements.distribution(_("What the gate lets through"), _("Value"), value, product)


def gate(result: GateMap) -> Chart:
    steps = result.axis
    trace = elements.heatmap(result.product, _("Gate × value"), _FFN, signed=True) | {"x": steps, "y": steps}
    trace |= {
        "type": "contour",
        "ncontours": 24,
        "line": {"width": 0.6, "color": _GREY},
        "contours": {"coloring": "heatmap", "showlabels": True, "labelfont": {"color": _GREY}},
    }
    title = f"{_(ACTIVATION_LABELS[result.activation])}(g) × v"
    return elements.chart(title, [trace], _("Gate input g"), _("Value v"))


def gate_slices(result: GateMap) -> Chart:
    """Draw the product against the value, for a few fixed gate inputs."""
    gates = (-2.0, -1.0, 0.0, 1.0, 2.0)
    factors = np.interp(gates, result.axis, result.factor)
    styles = [
        (COLOURS["attention"], "solid"),
        (COLOURS["attention"], "dash"),
        (_GREY, "dot"),
        (_FFN, "dash"),
        (_FFN, "solid"),
    ]
    traces = [
        elements.line([-4, 4], [-4 * factor, 4 * factor], f"g = {g:g}: × {factor + 0:.2f}", *style)
        for g, factor, style in zip(gates, factors, styles, strict=True)
    ]
    return elements.chart(_("The gate sets the slope"), traces, _("Value v"), _("Gate × value"))


def neurons(activity: Activity) -> Chart:
    tokens, units = activity.neurons.shape
    trace = elements.heatmap(activity.neurons, _("Activity"), _FFN, signed=True)
    return elements.chart(
        _("Token by neuron"), [trace], index_axis(_("Neuron"), units), index_axis(_("Token"), tokens, down=True)
    )


def sparsity(result: Sparsity) -> Chart:
    traces = [
        elements.line(result.bias, result.zeros, _("Zero values"), _FFN),
        elements.line(result.bias, result.dead, _("Dead units"), COLOURS["lm_head"], "dash"),
        elements.line(
            result.bias, result.near_zero, _("Within {limit} of zero", limit=result.near_zero_limit), _GREY, "dot", 2
        ),
    ]
    at = result.chosen
    traces.append(
        elements.points(
            [result.bias[at]] * 2, [result.zeros[at], result.dead[at]], _("Your setting"), _FFN, 13, "diamond"
        )
    )
    y = axis(_("Proportion"), tickformat=".0%", range=[-0.04, 1.04])
    return elements.chart(_("Zeros against dead units"), traces, _("Bias added before the activation"), y)


def linearity(result: Linearity) -> Chart:
    ends = [np.min(result.actual), np.max(result.actual)]
    traces = [
        elements.points(result.fitted, result.actual, _("One output value"), faded(_FFN, 0.6)),
        elements.line(ends, ends, _("A perfectly linear FFN"), _GREY, "dash"),
    ]
    return elements.chart(
        _("The FFN against its best linear fit"), traces, _("Best affine map's output"), _("The FFN's output")
    )


def routes(result: Routing) -> Chart:
    tokens, experts = result.weights.shape
    trace = elements.heatmap(result.weights, _("Weight"), _FFN)
    return elements.chart(
        _("Where each token goes"), [trace], index_axis(_("Expert"), experts), index_axis(_("Token"), tokens, down=True)
    )


def load(result: Routing) -> Chart:
    experts, even = len(result.load), float(result.load.mean())
    traces = [
        elements.bars(np.arange(experts), result.load, _("Measured"), _FFN),
        elements.line([-0.5, experts - 0.5], [even, even], _("An even load"), _GREY, "dash"),
    ]
    return elements.chart(
        _("Expert load"), traces, index_axis(_("Expert"), experts), axis(_("Share of tokens"), tickformat=".0%")
    )
