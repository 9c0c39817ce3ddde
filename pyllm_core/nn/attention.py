"""Multi-head self-attention, with grouped key/value heads and rotary positions."""

from collections.abc import Callable
from functools import partial
from math import tau
from typing import Any

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.linear import Linear
from pyllm_core.nn.norms import RMSNorm
from pyllm_core.nn.probe import PLAIN, Dropout, Probe
from pyllm_core.spec.config import AttentionConfig


def create_causal_mask(T: int, *, device: Device = None) -> Tensor:
    """True where the row's position may attend to the column's."""
    return torch.ones(T, T, dtype=torch.bool, device=device).tril()


def rotate(x: Tensor, base: float, stretch: float = 1.0) -> Tensor:
    """RoPE: turn features i and i + size/2 of each head by an angle that grows with the position."""
    tokens, size = x.shape[-2:]
    speeds = base ** -(torch.arange(0, size, 2, device=x.device) / size)
    if stretch != 1:
        # Llama 3.1 slows the pairs that turn less than once in 8,192 tokens, and keeps those that turn four times.
        speeds = torch.lerp(speeds / stretch, speeds, ((8192 * speeds / tau - 1) / 3).clamp(0, 1))
    angles = torch.arange(tokens, device=x.device)[:, None] * speeds
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x.chunk(2, -1)
    return torch.cat((first * cos - second * sin, second * cos + first * sin), -1)


class MultiHeadAttention(nn.Module):
    """`options` are those of `AttentionConfig`. `norm` makes the norms of q and k, where `qk_norm` asks for them."""

    def __init__(
        self,
        n_embed: int,
        num_heads: int,
        *,
        dropout: float = 0.0,
        norm: Callable[..., nn.Module] = RMSNorm,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.config = config = AttentionConfig.of(heads=num_heads, **options)
        heads, kv_heads, self.head_size = config.shape(n_embed)
        linear = partial(Linear, device=device, dtype=dtype)
        self.q = linear(n_embed, heads * self.head_size, config.qkv_bias)
        self.k = linear(n_embed, kv_heads * self.head_size, config.qkv_bias)
        self.v = linear(n_embed, kv_heads * self.head_size, config.qkv_bias)
        self.out = linear(heads * self.head_size, n_embed, config.out_bias)
        self.q_norm, self.k_norm = (
            norm(self.head_size * (count if config.qk_norm == "all" else 1), device=device, dtype=dtype)
            if config.qk_norm != "off"
            else None
            for count in (heads, kv_heads)
        )
        self.drop = Dropout("attn_weights", dropout)

    def forward(self, x: Tensor, mask: Tensor | None = None, *, probe: Probe = PLAIN) -> tuple[Tensor, Tensor]:
        """Return the output and the weights before dropout, (batch, heads, query, key)."""
        q, k, v = self._heads(self.q(x), self.q_norm), self._heads(self.k(x), self.k_norm), self._heads(self.v(x))
        if self.config.rope:
            q, k = (rotate(each, self.config.rope_base, self.config.rope_stretch) for each in (q, k))
        if (group := q.size(-3) // k.size(-3)) > 1:
            k, v = k.repeat_interleave(group, -3), v.repeat_interleave(group, -3)
        scores = (q * self.head_size**-0.5) @ k.mT
        if mask is not None:
            if mask.dtype != torch.bool:
                raise TypeError(f"mask must be boolean, true where a position may attend; got {mask.dtype}")
            scores = scores.where(mask.to(scores.device), -torch.inf)
        if (window := self.config.window) and window < x.size(-2):
            near = torch.ones(scores.shape[-2:], dtype=torch.bool, device=x.device).tril(window - 1).triu(1 - window)
            scores = scores.where(near, -torch.inf)
        weights = probe("attn_weights", scores.softmax(-1))
        mixed = probe.drop(self.drop, weights) @ v
        return self.out(mixed.transpose(-2, -3).flatten(-2)), weights

    def _heads(self, x: Tensor, norm: nn.Module | None = None) -> Tensor:
        if norm:
            x = norm(x.unflatten(-1, (-1, norm.get_parameter("weight").numel()))).flatten(-2)
        # (batch, tokens, heads * head_size) -> (batch, heads, tokens, head_size)
        return torch.unflatten(x, -1, (-1, self.head_size)).transpose(-2, -3)
