"""A decoder-only language model made of our blocks."""

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.block import TransformerBlock
from pyllm_core.nn.masks import create_causal_mask
from pyllm_core.nn.norms import NORMS
from pyllm_core.nn.runtime.init import initialize
from pyllm_core.nn.runtime.linear import Linear, linear
from pyllm_core.nn.runtime.probe import Observable, Probe
from pyllm_core.spec import ModelConfig, Refusal
from pyllm_core.text.translation import N_


def _empty_embedding(rows: int, width: int) -> nn.Embedding:
    embedding: nn.Embedding = nn.Embedding.from_pretrained(torch.empty(rows, width, device="meta"), freeze=False)
    return embedding


class LanguageModel(Observable):
    """Embeds tokens, passes them through causal blocks, and gives a logit for each possible next token.

    The weights depend on `seed` alone. On the meta device the model has none, and waits for a state dict.
    """

    def __init__(self, config: ModelConfig, *, seed: int = 0, device: Device = "cpu") -> None:
        super().__init__()
        self.check(config)
        self.config, block, d = config, config.block, config.block.n_embed
        self.token_embedding = _empty_embedding(config.vocab, d)
        self.position_embedding = _empty_embedding(config.positions, d) if config.positions else None
        self.blocks = nn.ModuleList(TransformerBlock.from_config(block, device="meta") for _ in range(config.layers))
        norm = NORMS[block.norm.kind](d, eps=block.norm.eps, device="meta")
        self.final_norm = norm if block.norm.placement == "pre" else nn.Identity()
        self.lm_head = None if config.tied else Linear(d, config.vocab, bias=False, device="meta")
        initialize(self, block.init, seed, device)

    @staticmethod
    def check(config: ModelConfig) -> None:
        """Refuse a model that has traits which this class cannot run."""
        uneven = [name for name in ("head_bias", "embed_size", "dense_layers", "full_layers") if getattr(config, name)]
        if lacking := config.not_run + uneven:
            raise Refusal(N_("This model has traits that our block does not run: {traits}."), traits=", ".join(lacking))

    @property
    def head(self) -> Tensor:
        """The output head's matrix, which in a tied model is the token embedding."""
        return self.token_embedding.weight if self.lm_head is None else self.lm_head.weight

    def forward(self, ids: Tensor) -> Tensor:
        # (batch, tokens) -> (batch, tokens, n_embed) -> (batch, tokens, vocab)
        x = self.embed(ids)
        x = self.run(x, layers=slice(None))
        return self.unembed(x)

    def embed(self, ids: Tensor) -> Tensor:
        x: Tensor = self.token_embedding(ids)
        if self.position_embedding is not None:
            x = x + self.position_embedding.weight[: ids.size(-1)]
        return x

    def run(self, x: Tensor, layers: slice, probe: Probe | None = None) -> Tensor:
        """Pass `x` through some of the blocks, under the causal mask."""
        mask = create_causal_mask(x.size(-2), device=x.device)
        for block in list(self.blocks)[layers]:
            x = block(x, mask, probe=probe)
        return x

    def unembed(self, x: Tensor) -> Tensor:
        """Turn the residual stream into logits."""
        return linear(self.final_norm(x), self.head)
