"""The linear layers that the block's matrices are."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_HAS_ONEDNN = torch.backends.mkldnn.is_available()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    # torch sends float32 products to MKL, which runs at less than half of oneDNN's speed on AMD processors.
    # This is the operator that torch.compile picks instead; it has no backward pass and no autocast rule.
    inference = torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")
    if _HAS_ONEDNN and inference and x.is_cpu and x.dtype == weight.dtype == torch.float32:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
        return y
    return F.linear(x, weight, bias)


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        if not self.weight.is_meta:
            super().reset_parameters()

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class RoutedLinear(nn.Module):
    """One matrix for each expert, stacked."""

    def __init__(self, experts: int, in_features: int, out_features: int, bias: bool, **placement: Any) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features

        def drawn(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(experts, *shape, **placement).uniform_(-bound, bound))

        bound = in_features**-0.5
        self.weight, self.bias = drawn(out_features, in_features), drawn(out_features) if bias else None

    def forward(self, x: Tensor, choice: Tensor) -> Tensor:
        """The chosen experts' outputs side by side. `x` is one input for all of them, or theirs side by side."""
        x = x.unflatten(-1, (-1, self.in_features))
        slots = torch.broadcast_shapes(x.shape[:-1], choice.shape)
        x, y = x.expand(*slots, -1), x.new_empty(*slots, self.out_features)
        for expert in choice.unique().tolist():
            mine = (choice == expert).expand(slots)
            y[mine] = linear(x[mine], self.weight[expert], None if self.bias is None else self.bias[expert]).to(y)
        return y.flatten(-2)
