"""The feed-forward network: one class for all variants."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.types import Device

from pyllm_core.nn.linear import Linear, RoutedLinear
from pyllm_core.nn.norms import widen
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

    `options` are those of `FFNConfig`: hidden, multiple_of and ffn_bias, and for a mixture experts, top_k,
    top_k_norm and shared_hidden.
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
        self.config = config = FFNConfig.of(ffn=ffn, expansion=expansion, **options)
        hidden, experts, shared = config.width(n_embed), config.experts, config.shared_hidden
        placement: dict[str, Any] = {"device": device, "dtype": dtype}
        kind: Callable[..., nn.Module] = partial(RoutedLinear, experts) if experts else Linear
        linear = partial(kind, bias=config.has_bias, **placement)
        self.activation = VARIANTS[ffn].activation
        self.router = Linear(n_embed, experts, bias=False, **placement) if experts else None
        self.gate = linear(n_embed, hidden) if config.gated else None
        self.up = linear(n_embed, hidden)
        self.down = linear(hidden, n_embed)
        self.shared = None
        if experts and shared:
            self.shared = FeedForward(n_embed, dropout=0, ffn=ffn, hidden=shared, ffn_bias=config.bias, **placement)
        self.drop_hidden = Dropout("ffn_hidden", dropout if hidden_dropout is None else hidden_dropout)
        self.drop_output = Dropout("ffn_output", dropout)

    def forward(self, x: Tensor, *, probe: Probe = PLAIN) -> Tensor:
        y = self._mixture(x, probe, self.router(x)) if self.router else self.down(self._hidden(x, probe))
        return probe.drop(self.drop_output, y)

    def _hidden(self, x: Tensor, probe: Probe, *choice: Tensor) -> Tensor:
        pre = probe("mlp_pre", (self.gate or self.up)(x, *choice))
        hidden = probe("mlp_act", ACTIVATIONS[self.activation](pre))
        if self.gate:
            hidden = hidden * probe("mlp_value", self.up(x, *choice))
        return probe.drop(self.drop_hidden, probe("mlp_hidden", hidden))

    def _mixture(self, x: Tensor, probe: Probe, scores: Tensor) -> Tensor:
        """A token's hidden layer is that of its chosen experts, side by side. The shared expert is not probed."""
        weights, choice = probe("mlp_router", widen(scores).softmax(-1)).topk(self.config.top_k)
        weights = probe("mlp_weights", weights / weights.sum(-1, keepdim=True) if self.config.top_k_norm else weights)
        choice = probe("mlp_choice", choice)
        outputs = self.down(self._hidden(x, probe, choice), choice)
        # (..., top_k * n_embed) -> (..., n_embed)
        y: Tensor = (outputs.unflatten(-1, (self.config.top_k, -1)) * weights[..., None].to(x.dtype)).sum(-2)
        return y + self.shared(x) if self.shared else y


class FeedForwardSwiGLU(FeedForward):
    """LLaMA's FFN: no biases, its width rule, and dropout on the output alone."""

    def __init__(self, n_embed: int, expansion: float = 4, dropout: float = 0.1, **options: Any) -> None:
        super().__init__(n_embed, expansion, dropout, ffn="swiglu", **{"hidden_dropout": 0.0, **options})
