"""The Transformer block."""

from functools import partial
from typing import Self, Unpack

import torch
from torch import Tensor
from torch.types import Device

from pyllm_core.nn.attention import MultiHeadAttention
from pyllm_core.nn.experts import MixtureOfExperts
from pyllm_core.nn.ffn import FeedForward
from pyllm_core.nn.norms import NORMS
from pyllm_core.nn.runtime.init import initialize
from pyllm_core.nn.runtime.options import BlockOptions, Placement
from pyllm_core.nn.runtime.probe import Dropout, Observable, observe
from pyllm_core.nn.wirings import OTHER_WIRINGS
from pyllm_core.spec.config import BlockConfig


class TransformerBlock(Observable):
    """Attention and then an FFN, each of which adds its output to the residual stream.

    The weights depend on `seed` alone. Without one, it is drawn from torch's global generator. A `config` stands in
    for all the options.
    """

    def __init__(
        self,
        n_embed: int,
        num_heads: int,
        dropout: float = 0.1,
        *,
        seed: int | None = None,
        config: BlockConfig | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Unpack[BlockOptions],
    ) -> None:
        super().__init__()
        self.config = config = BlockConfig.given(config, options, n_embed=n_embed, heads=num_heads, dropout=dropout)
        rates, norm = config.dropout.rates(), partial(NORMS[config.norm.kind], eps=config.norm.eps)
        ffn = MixtureOfExperts if config.ffn.experts else FeedForward
        # The layers start without values, which `initialize` then draws once.
        empty = Placement(device="meta", dtype=dtype)

        self.norm1 = norm(n_embed, **empty)
        self.attn = MultiHeadAttention(
            n_embed, num_heads, dropout=rates["attn_weights"], norm=norm, config=config.attention, **empty
        )
        self.drop1 = Dropout("attn_branch", rates["attn_branch"])
        self.norm2 = norm(n_embed, **empty)
        self.ffn = ffn(
            n_embed, dropout=rates["ffn_output"], hidden_dropout=rates["ffn_hidden"], config=config.ffn, **empty
        )
        self.drop2 = Dropout("ffn_branch", rates["ffn_branch"])
        self.other_wiring = OTHER_WIRINGS.get((config.norm.placement, config.residual))
        initialize(self, config.init, seed, device)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        if self.other_wiring is not None:
            return self.other_wiring(self, x, mask)
        x = observe("resid_pre", x)
        attended, _weights = self.attn(self.norm1(x), mask)
        x = observe("resid_mid", x + self.drop1(attended))
        x = observe("resid_post", x + self.drop2(self.ffn(self.norm2(x))))
        return x

    @classmethod
    def from_config(
        cls, config: BlockConfig, *, seed: int | None = None, device: Device = None, dtype: torch.dtype | None = None
    ) -> Self:
        return cls(config.n_embed, config.attention.heads, config=config, seed=seed, device=device, dtype=dtype)

    def extra_repr(self) -> str:
        return f"norm_place={self.config.norm.placement!r}, residual={self.config.residual}"
