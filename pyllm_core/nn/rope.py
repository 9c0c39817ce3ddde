"""Rotary position embedding (RoPE)."""

import torch
from torch import Tensor, nn


class RotaryEmbedding(nn.Module):
    """Turns pairs of features by angles that grow with the position, so that q · k depends on their distance."""

    def __init__(self, base: float = 10_000.0, stretch: float = 1.0) -> None:
        super().__init__()
        self.base, self.stretch = base, stretch

    def forward(self, x: Tensor) -> Tensor:
        tokens, head_size = x.shape[-2:]
        frequencies = self.base ** -(torch.arange(0, head_size, 2, device=x.device) / head_size)
        if self.stretch != 1:
            # Llama 3.1 slows the pairs that turn less than once in 8,192 tokens, and keeps those that turn four times.
            turns = 8192 * frequencies / (2 * torch.pi)
            frequencies = torch.lerp(frequencies / self.stretch, frequencies, ((turns - 1) / 3).clamp(0, 1))
        angles = torch.arange(tokens, device=x.device)[:, None] * frequencies
        cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
        # Feature i of the first half is paired with feature i of the second half.
        first, second = x.chunk(2, -1)
        return torch.cat((first * cos - second * sin, second * cos + first * sin), -1)

    def extra_repr(self) -> str:
        return f"base={self.base}, stretch={self.stretch}"
