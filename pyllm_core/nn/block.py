"""The Transformer block."""

from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.attention import MultiHeadAttention
from pyllm_core.nn.ffn import FeedForward
from pyllm_core.nn.init import initialize
from pyllm_core.nn.norms import NORMS
from pyllm_core.nn.probe import PLAIN, Dropout, Probe
from pyllm_core.spec.config import BlockConfig


class TransformerBlock(nn.Module):
    """Attention, then an FFN, each on a residual branch. `options` are those of `BlockConfig`.

    Weights depend on `seed` alone. Without one it is drawn from torch's global generator.
    """

    def __init__(
        self,
        n_embed: int,
        num_heads: int,
        dropout: float = 0.1,
        *,
        seed: int | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.config = config = BlockConfig.of(n_embed=n_embed, heads=num_heads, dropout=dropout, **options)
        rates, attention = config.dropout.rates(), config.attention.options()
        empty: dict[str, Any] = {"device": "meta", "dtype": dtype}
        norm = partial(NORMS[config.norm.kind], eps=config.norm.eps)
        self.norm1 = norm(n_embed, **empty)
        self.attn = MultiHeadAttention(
            n_embed, attention.pop("heads"), dropout=rates["attn_weights"], norm=norm, **attention, **empty
        )
        self.drop1 = Dropout("attn_branch", rates["attn_branch"])
        self.norm2 = norm(n_embed, **empty)
        self.ffn = FeedForward(
            n_embed, dropout=rates["ffn_output"], hidden_dropout=rates["ffn_hidden"], **config.ffn.options(), **empty
        )
        self.drop2 = Dropout("ffn_branch", rates["ffn_branch"])
        self.pre_norm = config.norm.placement == "pre"
        device = torch.device(device or torch.get_default_device())
        if device.type != "meta":
            initialize(self, config.init, int(torch.randint(2**62, ())) if seed is None else seed, device)

    @classmethod
    def from_config(cls, config: BlockConfig, **keywords: Any) -> Self:
        options = config.options()
        return cls(num_heads=options.pop("heads"), **options, **keywords)

    def forward(self, x: Tensor, mask: Tensor | None = None, *, probe: Probe = PLAIN) -> Tensor:
        x = probe("resid_pre", x)
        return self.finish(x, self.attend(x, mask, probe), probe)

    def attend(self, x: Tensor, mask: Tensor | None, probe: Probe) -> Tensor:
        """The attention branch. It stands apart so that repeated dropout runs can share it."""
        output, _ = self.attn(probe("attn_in", self.norm1(x) if self.pre_norm else x), mask, probe=probe)
        return probe("attn_out", output)

    def finish(self, x: Tensor, attn_out: Tensor, probe: Probe) -> Tensor:
        x = probe("resid_mid", self._join(x, probe.drop(self.drop1, attn_out), self.norm1))
        mlp_out = probe("mlp_out", self.ffn(probe("mlp_in", self.norm2(x) if self.pre_norm else x), probe=probe))
        return probe("resid_post", self._join(x, probe.drop(self.drop2, mlp_out), self.norm2))

    def _join(self, x: Tensor, branch: Tensor, norm: nn.Module) -> Tensor:
        x = x + branch if self.config.residual else branch
        return x if self.pre_norm else norm(x)
