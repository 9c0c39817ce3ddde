"""The table of FFN variants and the rule that sizes their hidden layer."""

from fractions import Fraction
from typing import Literal, NamedTuple

Activation = Literal["relu", "gelu", "gelu_tanh", "silu", "relu2", "identity", "sigmoid"]
VariantName = Literal[
    "relu", "gelu", "gelu_tanh", "silu", "relu2", "linear", "glu", "bilinear", "reglu", "geglu", "swiglu"
]


class Variant(NamedTuple):
    label: str
    activation: Activation
    gated: bool


VARIANTS: dict[VariantName, Variant] = {
    "relu": Variant("ReLU", "relu", gated=False),
    "gelu": Variant("GELU", "gelu", gated=False),
    "gelu_tanh": Variant("GELU (tanh)", "gelu_tanh", gated=False),
    "silu": Variant("SiLU", "silu", gated=False),
    "relu2": Variant("ReLU²", "relu2", gated=False),
    "linear": Variant("Linear", "identity", gated=False),
    "glu": Variant("GLU", "sigmoid", gated=True),
    "bilinear": Variant("Bilinear", "identity", gated=True),
    "reglu": Variant("ReGLU", "relu", gated=True),
    "geglu": Variant("GEGLU", "gelu", gated=True),
    "swiglu": Variant("SwiGLU", "silu", gated=True),
}


SHAZEER: dict[VariantName, tuple[float, float]] = {
    "relu": (1.997, 1.677), "gelu": (1.983, 1.679), "silu": (1.994, 1.683), "glu": (1.982, 1.663),
    "bilinear": (1.960, 1.648), "geglu": (1.942, 1.633), "swiglu": (1.944, 1.636), "reglu": (1.953, 1.645),
}  # fmt: skip
"""Held-out log-perplexity of T5-base after 65,536 and 524,288 steps: Shazeer, arXiv 2002.05202, Table 1."""


class WidthSteps(NamedTuple):
    """LLaMA's rule: three matrices share the budget of a plain FFN's two, and the result is rounded up."""

    plain: int
    two_thirds: int
    rounded: int


def width_steps(n_embed: int, expansion: float, multiple_of: int) -> WidthSteps:
    # The decimal as typed, so that 2.3 x 100 is 230 and not 229.
    exact = Fraction(str(expansion)) * n_embed
    two_thirds = max(1, int(exact * 2 / 3))
    return WidthSteps(max(1, int(exact)), two_thirds, -(-two_thirds // multiple_of) * multiple_of)
