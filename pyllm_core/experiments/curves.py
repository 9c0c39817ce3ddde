"""What do the activation functions and norms look like, and what does a gate do?"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import torch

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.summaries import Array, array
from pyllm_core.frames import frame, frame_of_grid
from pyllm_core.nn import ACTIVATIONS
from pyllm_core.nn.norms import NORMS
from pyllm_core.spec.variants import Activation

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class Curve(NamedTuple):
    x: Array
    value: Array
    slope: Array
    activation: Activation

    def to_frame(self) -> "DataFrame":
        """Return the function's value and slope at each x."""
        return frame({"x": self.x}, value=self.value, slope=self.slope)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.activations.curves([self]))


def evaluate(activation: Activation, points: Sequence[float]) -> Curve:
    """Return the activation's values and autograd's derivatives at the points, computed in float64."""
    with torch.inference_mode(False), torch.enable_grad():
        x = torch.tensor(points, dtype=torch.float64, requires_grad=True)
        y = ACTIVATIONS[activation](x)
        (slope,) = torch.autograd.grad(y.sum(), x)
    return Curve(array(x), array(y), array(slope), activation)


@cache
def curve(activation: Activation, steps_per_unit: int = 25) -> Curve:
    """Return the activation on [-4, 4]."""
    return evaluate(activation, [k / steps_per_unit for k in range(-4 * steps_per_unit, 4 * steps_per_unit + 1)])


@cache
def lowest_point(activation: Activation) -> tuple[float, float] | None:
    """Return (x, value) at the bottom of the activation's dip below zero, or None if it has no such dip."""
    fine = curve(activation, steps_per_unit=2000)
    at = int(fine.value.argmin())
    return (float(fine.x[at]), float(fine.value[at])) if at > 0 else None


def normalised(values: Sequence[float]) -> dict[str, Array]:
    """Return one token's features after each kind of norm."""
    return {kind: array(norm(len(values))(torch.tensor(values, dtype=torch.float32))) for kind, norm in NORMS.items()}


class GateMap(NamedTuple):
    """What a gate does to a value. `factor` is the activation of `axis`, and `product[i, j]` is axis[i] * factor[j]."""

    axis: Array
    product: Array
    factor: Array
    activation: Activation

    def to_frame(self) -> "DataFrame":
        """Return the product for each value and gate input."""
        return frame_of_grid(self.product, ("value", "gate"), "product", value=self.axis, gate=self.axis)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.activations.gate(self))


@cache
def gate_map(activation: Activation) -> GateMap:
    axis = torch.linspace(-4, 4, 65)
    factor = ACTIVATIONS[activation](axis)
    return GateMap(array(axis), array(axis[:, None] * factor), array(factor), activation)
