"""Every name that this project takes from torch beyond its documented API. A test fails when one of them moves."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw

HAS_ONEDNN_LINEAR = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Compute `F.linear` with the operator that torch.compile uses on a CPU. It has no backward pass."""
    y: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return y


def adamw_step(weights: Tensor, gradient: Tensor, moments: Tensor, step: Tensor, learning_rate: float) -> None:
    """Update the weights, their two moments and the step count in place, as `torch.optim.AdamW` does by default.

    The class itself spends most of a second on its first use, importing the compiler.
    """
    first, second = moments
    adamw(
        [weights],
        [gradient],
        [first],
        [second],
        [],
        [step],
        fused=True,
        lr=learning_rate,
        beta1=0.9,
        beta2=0.999,
        eps=1e-8,
        weight_decay=0.01,
        amsgrad=False,
        maximize=False,
    )
