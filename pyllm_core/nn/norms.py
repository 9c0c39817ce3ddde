"""The two normalisations. Each rescales every token on its own."""

import torch
from torch import Tensor, nn
from torch.types import Device


def widen(x: Tensor) -> Tensor:
    """Return `x` in at least float32. In float16, squares overflow from 256 upwards."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


class RMSNorm(nn.Module):
    """Divides each token by the root of its mean square, and multiplies it by a learned gain."""

    def __init__(
        self, n_embed: int, *, eps: float = 1e-6, device: Device = None, dtype: torch.dtype | None = None
    ) -> None:
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(n_embed, device=device, dtype=dtype))

    def forward(self, x: Tensor) -> Tensor:
        wide = widen(x)
        mean_square = wide.square().mean(-1, keepdim=True)
        normalised = wide * torch.rsqrt(mean_square + self.eps)
        return normalised.to(x.dtype) * self.weight

    def extra_repr(self) -> str:
        return f"{len(self.weight)}, eps={self.eps}"


NORMS: dict[str, type[RMSNorm | nn.LayerNorm]] = {"rmsnorm": RMSNorm, "layernorm": nn.LayerNorm}
