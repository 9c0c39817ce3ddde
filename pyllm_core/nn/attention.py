"""Multi-head self-attention."""

from collections.abc import Callable
from typing import Unpack

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.masks import apply_mask, create_window_mask
from pyllm_core.nn.norms import RMSNorm
from pyllm_core.nn.rope import RotaryEmbedding
from pyllm_core.nn.runtime.linear import Linear
from pyllm_core.nn.runtime.options import AttentionOptions, Placement
from pyllm_core.nn.runtime.probe import Dropout, Observable, observe
from pyllm_core.spec.config import AttentionConfig


class MultiHeadAttention(Observable):
    """Lets each token collect information from the others. It is the only part of a block that mixes tokens.

    `norm` makes the norms of q and k, where `qk_norm` asks for them. A `config` stands in for all the options.
    """

    def __init__(
        self,
        n_embed: int,
        num_heads: int,
        *,
        dropout: float = 0.0,
        norm: Callable[..., nn.Module] = RMSNorm,
        config: AttentionConfig | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Unpack[AttentionOptions],
    ) -> None:
        super().__init__()
        self.config = config = AttentionConfig.given(config, options, heads=num_heads)
        placement = Placement(device=device, dtype=dtype)
        heads, kv_heads, head_size = config.shape(n_embed)
        self.head_size, self.group_size = head_size, heads // kv_heads
        self.qk_norm, self.window = config.qk_norm, config.window

        self.q = Linear(n_embed, heads * head_size, config.qkv_bias, **placement)
        self.k = Linear(n_embed, kv_heads * head_size, config.qkv_bias, **placement)
        self.v = Linear(n_embed, kv_heads * head_size, config.qkv_bias, **placement)
        self.out = Linear(heads * head_size, n_embed, config.out_bias, **placement)
        if config.qk_norm == "all":
            self.q_norm, self.k_norm = norm(heads * head_size, **placement), norm(kv_heads * head_size, **placement)
        elif config.qk_norm == "head":
            self.q_norm, self.k_norm = norm(head_size, **placement), norm(head_size, **placement)
        self.rope = RotaryEmbedding(config.rope_base, config.rope_stretch) if config.rope else None
        self.drop = Dropout("attn_weights", dropout)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the output, and the attention weights of shape (batch, heads, query, key)."""
        x = observe("attn_in", x)
        q, k, v = self.q(x), self.k(x), self.v(x)
        if self.qk_norm == "all":
            q, k = self.q_norm(q), self.k_norm(k)

        # (batch, tokens, heads * head_size) -> (batch, heads, tokens, head_size)
        q = q.unflatten(-1, (-1, self.head_size)).transpose(-2, -3)
        k = k.unflatten(-1, (-1, self.head_size)).transpose(-2, -3)
        v = v.unflatten(-1, (-1, self.head_size)).transpose(-2, -3)
        if self.qk_norm == "head":
            q, k = self.q_norm(q), self.k_norm(k)
        if self.rope is not None:
            q, k = self.rope(q), self.rope(k)
        if self.group_size > 1:
            # Each key and value head serves a group of query heads.
            k, v = k.repeat_interleave(self.group_size, -3), v.repeat_interleave(self.group_size, -3)

        scores = (q * self.head_size**-0.5) @ k.transpose(-1, -2)
        if mask is not None:
            scores = apply_mask(scores, mask)
        if self.window is not None:
            scores = apply_mask(scores, create_window_mask(x.size(-2), self.window, device=x.device))
        weights = observe("attn_weights", scores.softmax(-1))
        mixed = self.drop(weights) @ v

        # (batch, heads, tokens, head_size) -> (batch, tokens, heads * head_size)
        mixed = mixed.transpose(-2, -3).flatten(-2)
        return observe("attn_out", self.out(mixed)), weights

    def extra_repr(self) -> str:
        description = f"heads={self.config.heads}, head_size={self.head_size}"
        return f"{description}, window={self.window}" if self.window else description
