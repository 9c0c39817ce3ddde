"""A decoder-only language model made of our blocks."""

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.attention import create_causal_mask
from pyllm_core.nn.block import TransformerBlock
from pyllm_core.nn.init import initialize
from pyllm_core.nn.linear import Linear, linear
from pyllm_core.nn.norms import NORMS
from pyllm_core.nn.probe import PLAIN, Probe
from pyllm_core.spec import ModelConfig, Refusal
from pyllm_core.spec.refusal import N_


def _table(rows: int, width: int) -> nn.Embedding:
    return nn.Embedding(rows, width, _weight=torch.empty(rows, width, device="meta"))


class LanguageModel(nn.Module):
    """Its weights depend on `seed` alone. On the meta device it has none, and waits for a state dict."""

    def __init__(self, config: ModelConfig, *, seed: int = 0, device: Device = "cpu") -> None:
        super().__init__()
        self.check(config)
        self.config, block, d = config, config.block, config.block.n_embed
        self.token_embedding = _table(config.vocab, d)
        self.position_embedding = _table(config.positions, d) if config.positions else None
        self.blocks = nn.ModuleList(TransformerBlock.from_config(block, device="meta") for _ in range(config.layers))
        norm = NORMS[block.norm.kind](d, eps=block.norm.eps, device="meta")
        self.final_norm = norm if block.norm.placement == "pre" else nn.Identity()
        self.lm_head = None if config.tied else Linear(d, config.vocab, bias=False, device="meta")
        if device != "meta":
            initialize(self, block.init, seed, device)

    @staticmethod
    def check(config: ModelConfig) -> None:
        uneven = [name for name in ("head_bias", "embed_size", "dense_layers", "full_layers") if getattr(config, name)]
        if lacking := config.not_run + uneven:
            raise Refusal(N_("This model has traits that our block does not run: {traits}."), traits=", ".join(lacking))

    @property
    def head(self) -> Tensor:
        return (self.lm_head or self.token_embedding).weight

    def forward(self, ids: Tensor, *, probe: Probe = PLAIN) -> Tensor:
        """(batch, tokens) -> (batch, tokens, vocab)"""
        return self.unembed(self.run(self.embed(ids), slice(None), probe))

    def embed(self, ids: Tensor) -> Tensor:
        x: Tensor = self.token_embedding(ids)
        return x + self.position_embedding.weight[: ids.size(-1)] if self.position_embedding else x

    def run(self, x: Tensor, layers: slice, probe: Probe = PLAIN) -> Tensor:
        """Some of the blocks, under the causal mask."""
        mask = create_causal_mask(x.size(-2), device=x.device)
        for block in list(self.blocks)[layers]:
            x = block(x, mask, probe=probe)
        return x

    def unembed(self, x: Tensor) -> Tensor:
        return linear(self.final_norm(x), self.head)
