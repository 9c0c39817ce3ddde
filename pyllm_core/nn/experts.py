"""A mixture of experts: many FFNs, of which a router picks a few for each token."""

from copy import deepcopy
from typing import Unpack

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.activations import ACTIVATIONS
from pyllm_core.nn.ffn import FeedForward
from pyllm_core.nn.norms import widen
from pyllm_core.nn.runtime.linear import Linear, linear
from pyllm_core.nn.runtime.options import FFNOptions, Placement
from pyllm_core.nn.runtime.probe import PLAIN, Dropout, Observable, observe
from pyllm_core.spec.config import FFNConfig


class ExpertLinear(nn.Module):
    """One linear layer for each expert, with their weights stacked in one tensor."""

    def __init__(
        self,
        experts: int,
        in_features: int,
        out_features: int,
        bias: bool,
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        bound = in_features**-0.5
        weight = torch.empty(experts, out_features, in_features, device=device, dtype=dtype)
        self.weight = nn.Parameter(weight.uniform_(-bound, bound))
        self.bias = nn.Parameter(weight.new_empty(experts, out_features).uniform_(-bound, bound)) if bias else None

    def forward(self, x: Tensor, choice: Tensor) -> Tensor:
        """Return the outputs of each token's chosen experts, side by side.

        `x` is either one input for all of a token's experts, or their own inputs side by side.
        """
        # (..., in_features) or (..., top_k * in_features) -> (..., top_k, in_features)
        x = x.unflatten(-1, (-1, self.in_features))
        slots = torch.broadcast_shapes(x.shape[:-1], choice.shape)
        x, y = x.expand(*slots, -1), x.new_empty(*slots, self.out_features)
        for expert in choice.unique().tolist():
            chosen = (choice == expert).expand(slots)
            bias = None if self.bias is None else self.bias[expert]
            y[chosen] = linear(x[chosen], self.weight[expert], bias).to(y)
        return y.flatten(-2)

    def extra_repr(self) -> str:
        sizes = f"experts={len(self.weight)}, in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


class MixtureOfExperts(Observable):
    """Sends each token through `top_k` of its FFNs, and adds their outputs with the router's weights.

    It takes the arguments of `FeedForward`. A shared expert, if there is one, takes every token.
    """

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
        self.config = config = FFNConfig.given(config, options, experts=8, expansion=expansion)
        if not config.experts:
            raise ValueError("a mixture needs at least one expert")
        experts, hidden, bias = config.experts, config.width(n_embed), config.has_bias
        placement = Placement(device=device, dtype=dtype)
        self.top_k, self.top_k_norm = config.top_k, config.top_k_norm

        self.router = Linear(n_embed, experts, bias=False, **placement)
        self.gate = ExpertLinear(experts, n_embed, hidden, bias, **placement) if config.gated else None
        self.up = ExpertLinear(experts, n_embed, hidden, bias, **placement)
        self.activation = deepcopy(ACTIVATIONS[config.activation])
        self.drop_hidden = Dropout("ffn_hidden", dropout if hidden_dropout is None else hidden_dropout)
        self.down = ExpertLinear(experts, hidden, n_embed, bias, **placement)
        self.shared = None
        if config.shared_hidden:
            self.shared = FeedForward(n_embed, dropout=0, config=config.shared_expert(), **placement)
        self.drop_output = Dropout("ffn_output", dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = observe("mlp_in", x)
        probabilities = observe("mlp_router", widen(self.router(x)).softmax(-1))
        weights, choice = probabilities.topk(self.top_k)
        if self.top_k_norm:
            weights = weights / weights.sum(-1, keepdim=True)
        weights = observe("mlp_weights", weights)
        choice = observe("mlp_choice", choice)

        # A token's hidden layer is that of its chosen experts, side by side.
        if self.gate is None:
            hidden = observe("mlp_pre", self.up(x, choice))
            hidden = observe("mlp_act", self.activation(hidden))
        else:
            gate = observe("mlp_pre", self.gate(x, choice))
            gate = observe("mlp_act", self.activation(gate))
            hidden = gate * observe("mlp_value", self.up(x, choice))
        hidden = self.drop_hidden(observe("mlp_hidden", hidden))

        # (..., top_k * hidden) -> (..., top_k, n_embed) -> (..., n_embed)
        outputs = self.down(hidden, choice).unflatten(-1, (self.top_k, -1))
        y = (outputs * weights[..., None].to(x.dtype)).sum(-2)
        if self.shared is not None:
            y = y + self.shared(x, probe=PLAIN)
        return observe("mlp_out", self.drop_output(y))

    def extra_repr(self) -> str:
        return f"top_k={self.top_k}"
