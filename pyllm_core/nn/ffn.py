"""The feed-forward network: one class for all variants."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.types import Device

from pyllm_core.nn.linear import Linear
from pyllm_core.nn.probe import PLAIN, Dropout, Probe
from pyllm_core.spec.config import FFNConfig
from pyllm_core.spec.variants import VARIANTS, Activation, VariantName

ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
    "relu2": lambda x: F.relu(x).square(),
    "identity": lambda x: x,
    "sigmoid": torch.sigmoid,
}


class FeedForward(nn.Module):
    """Drops the output at `dropout`, and the hidden layer too unless `hidden_dropout` says otherwise.

    `options` are those of `FFNConfig`: hidden, multiple_of and ffn_bias.
    """

    def __init__(
        self,
        n_embed: int,
        expansion: float = 4,
        dropout: float = 0.1,
        *,
        ffn: VariantName = "gelu",
        hidden_dropout: float | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        config = FFNConfig.of(ffn=ffn, expansion=expansion, **options)
        hidden = config.width(n_embed)
        linear = partial(Linear, bias=config.has_bias, device=device, dtype=dtype)
        self.activation = VARIANTS[ffn].activation
        self.gate = linear(n_embed, hidden) if config.gated else None
        self.up = linear(n_embed, hidden)
        self.down = linear(hidden, n_embed)
        self.drop_hidden = Dropout("ffn_hidden", dropout if hidden_dropout is None else hidden_dropout)
        self.drop_output = Dropout("ffn_output", dropout)

    def forward(self, x: Tensor, *, probe: Probe = PLAIN) -> Tensor:
        pre = probe("mlp_pre", (self.gate or self.up)(x))
        hidden = probe("mlp_act", ACTIVATIONS[self.activation](pre))
        if self.gate:
            hidden = hidden * probe("mlp_value", self.up(x))
        hidden = probe.drop(self.drop_hidden, probe("mlp_hidden", hidden))
        return probe.drop(self.drop_output, self.down(hidden))


class FeedForwardSwiGLU(FeedForward):
    """LLaMA's FFN: no biases, its width rule, and dropout on the output alone."""

    def __init__(self, n_embed: int, expansion: float = 4, dropout: float = 0.1, **options: Any) -> None:
        super().__init__(n_embed, expansion, dropout, ffn="swiglu", **{"hidden_dropout": 0.0, **options})
