"""The feed-forward network (FFN), plain or gated."""

from copy import deepcopy
from typing import Any, ClassVar, Unpack

import torch
from torch import Tensor
from torch.types import Device

from pyllm_core.nn.activations import ACTIVATIONS
from pyllm_core.nn.runtime.linear import Linear
from pyllm_core.nn.runtime.options import FFNOptions, Placement
from pyllm_core.nn.runtime.probe import Dropout, Observable, observe
from pyllm_core.spec.config import FFNConfig


class FeedForward(Observable):
    """Widens each token, applies an activation, and narrows it again. It treats every token on its own.

    `dropout` acts on the output, and on the hidden layer too unless `hidden_dropout` gives that another rate.
    A `config` stands in for all the options. With `experts`, the result is a `MixtureOfExperts`.
    """

    default_variant: ClassVar[str] = "gelu"
    drops_hidden_layer: ClassVar[bool] = True

    def __init__(
        self,
        n_embed: int,
        expansion: float = 4,
        dropout: float = 0.1,
        *,
        hidden_dropout: float | None = None,
        config: FFNConfig | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Unpack[FFNOptions],
    ) -> None:
        super().__init__()
        self.config = config = FFNConfig.given(config, options, ffn=self.default_variant, expansion=expansion)
        hidden, placement = config.width(n_embed), Placement(device=device, dtype=dtype)
        if hidden_dropout is None:
            hidden_dropout = dropout if self.drops_hidden_layer else 0.0

        self.gate = Linear(n_embed, hidden, config.has_bias, **placement) if config.gated else None
        self.up = Linear(n_embed, hidden, config.has_bias, **placement)
        self.activation = deepcopy(ACTIVATIONS[config.activation])
        self.drop_hidden = Dropout("ffn_hidden", hidden_dropout)
        self.down = Linear(hidden, n_embed, config.has_bias, **placement)
        self.drop_output = Dropout("ffn_output", dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = observe("mlp_in", x)
        if self.gate is None:
            hidden = observe("mlp_pre", self.up(x))
            hidden = observe("mlp_act", self.activation(hidden))
        else:
            gate = observe("mlp_pre", self.gate(x))
            gate = observe("mlp_act", self.activation(gate))
            hidden = gate * observe("mlp_value", self.up(x))
        hidden = self.drop_hidden(observe("mlp_hidden", hidden))
        return observe("mlp_out", self.drop_output(self.down(hidden)))

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        if not keywords.get("experts"):
            return super().__new__(cls)
        # A mixture's shared expert is a FeedForward, so that module imports this one.
        from pyllm_core.nn.experts import MixtureOfExperts

        defaults: dict[str, Any] = {"ffn": cls.default_variant}
        if not cls.drops_hidden_layer:
            defaults["hidden_dropout"] = 0.0
        return MixtureOfExperts(*args, **defaults | keywords)


class FeedForwardSwiGLU(FeedForward):
    """LLaMA's FFN: a SiLU gate, no biases, two thirds of the plain width, and dropout on the output alone."""

    default_variant = "swiglu"
    drops_hidden_layer = False
