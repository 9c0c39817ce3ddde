"""A linear layer that computes what `nn.Linear` does, faster on some processors."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pyllm_core.torch_internals import HAS_ONEDNN_LINEAR, onednn_linear


def _is_plain_inference() -> bool:
    """Tell whether there is no backward pass, autocast or compiler that the fast operator would get in the way of."""
    if torch.compiler.is_compiling():
        return False
    return torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `x @ weight.T + bias`."""
    # torch sends float32 products to MKL, which runs at less than half of oneDNN's speed on AMD processors.
    if HAS_ONEDNN_LINEAR and x.is_cpu and x.dtype == weight.dtype == torch.float32 and _is_plain_inference():
        return onednn_linear(x, weight, bias)
    return F.linear(x, weight, bias)


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        # On the meta device there are no values to draw, and torch would take long to find that out.
        if not self.weight.is_meta:
            super().reset_parameters()

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
