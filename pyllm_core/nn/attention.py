"""Multi-head self-attention, with grouped key/value heads and rotary positions."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.linear import Linear
from pyllm_core.nn.probe import PLAIN, Dropout, Probe
from pyllm_core.spec.config import AttentionConfig


def create_causal_mask(T: int, *, device: Device = None) -> Tensor:
    """True where the row's position may attend to the column's."""
    return torch.ones(T, T, dtype=torch.bool, device=device).tril()


def rotate(x: Tensor, base: float) -> Tensor:
    """RoPE: turn features i and i + size/2 of each head by an angle that grows with the position."""
    tokens, size = x.shape[-2:]
    speeds = base ** -(torch.arange(0, size, 2, device=x.device) / size)
    angles = torch.arange(tokens, device=x.device)[:, None] * speeds
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x.chunk(2, -1)
    return torch.cat((first * cos - second * sin, second * cos + first * sin), -1)


class MultiHeadAttention(nn.Module):
    """`options` are those of `AttentionConfig`: kv_heads, head_size, qkv_bias, out_bias, rope and rope_base."""

    def __init__(
        self,
        n_embed: int,
        num_heads: int,
        *,
        dropout: float = 0.0,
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
        self.drop = Dropout("attn_weights", dropout)

    def forward(self, x: Tensor, mask: Tensor | None = None, *, probe: Probe = PLAIN) -> tuple[Tensor, Tensor]:
        """Return the output and the weights before dropout, (batch, heads, query, key)."""
        # (batch, tokens, n_embed) -> (batch, heads, tokens, head_size)
        q, k, v = (f(x).unflatten(-1, (-1, self.head_size)).transpose(-2, -3) for f in (self.q, self.k, self.v))
        if self.config.rope:
            q, k = rotate(q, self.config.rope_base), rotate(k, self.config.rope_base)
        if (group := q.size(-3) // k.size(-3)) > 1:
            k, v = k.repeat_interleave(group, -3), v.repeat_interleave(group, -3)
        scores = (q * self.head_size**-0.5) @ k.mT
        if mask is not None:
            if mask.dtype != torch.bool:
                raise TypeError(f"mask must be boolean, true where a position may attend; got {mask.dtype}")
            scores = scores.where(mask.to(scores.device), -torch.inf)
        weights = probe("attn_weights", scores.softmax(-1))
        mixed = probe.drop(self.drop, weights) @ v
        return self.out(mixed.transpose(-2, -3).flatten(-2)), weights
