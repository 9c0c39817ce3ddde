"""The linear layer that every matrix of the block is."""

import torch
from torch import Tensor, nn

_HAS_ONEDNN = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        if not self.weight.is_meta:
            super().reset_parameters()

    def forward(self, x: Tensor) -> Tensor:
        # torch sends float32 products to MKL, which runs at less than half of oneDNN's speed on AMD processors.
        # This is the operator that torch.compile picks instead; it has no backward pass and no autocast rule.
        inference = torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")
        if _HAS_ONEDNN and inference and x.is_cpu and x.dtype == self.weight.dtype == torch.float32:
            y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
            return y
        return super().forward(x)
