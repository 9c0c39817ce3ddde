"""What do the activation functions and norms look like, and what does a gate do?"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch

from pyllm_core.experiments.summaries import Array, array
from pyllm_core.nn import ACTIVATIONS
from pyllm_core.nn.norms import NORMS
from pyllm_core.spec.variants import Activation


class Curve(NamedTuple):
    x: Array
    value: Array
    slope: Array


def evaluate(activation: Activation, points: Sequence[float]) -> Curve:
    """Values and autograd's derivatives, computed in float64."""
    with torch.inference_mode(False), torch.enable_grad():
        x = torch.tensor(points, dtype=torch.float64, requires_grad=True)
        y = ACTIVATIONS[activation](x)
        (slope,) = torch.autograd.grad(y.sum(), x)
    return Curve(array(x), array(y), array(slope))


@cache
def curve(activation: Activation, steps_per_unit: int = 25) -> Curve:
    """The function on [-4, 4]."""
    return evaluate(activation, [k / steps_per_unit for k in range(-4 * steps_per_unit, 4 * steps_per_unit + 1)])


@cache
def lowest_point(activation: Activation) -> tuple[float, float] | None:
    """Where the function dips below zero and comes back: (x, value), or None if it has no such dip."""
    fine = curve(activation, steps_per_unit=2000)
    at = int(fine.value.argmin())
    return (float(fine.x[at]), float(fine.value[at])) if at > 0 else None


def normalised(values: Sequence[float]) -> dict[str, Array]:
    """One token's features after each kind of norm."""
    return {kind: array(norm(len(values))(torch.tensor(values, dtype=torch.float32))) for kind, norm in NORMS.items()}


class GateMap(NamedTuple):
    """`product[i, j]` is act(axis[j]) * axis[i]: gate inputs run across, values up."""

    axis: Array
    product: Array


@cache
def gate_map(activation: Activation) -> GateMap:
    axis = torch.linspace(-4, 4, 65)
    return GateMap(array(axis), array(axis[:, None] * ACTIVATIONS[activation](axis)))
