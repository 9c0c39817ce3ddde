"""The table of FFN variants and the rule that sizes their hidden layer."""

from fractions import Fraction
from typing import Literal, NamedTuple

from pyllm_core.text.translation import N_

Activation = Literal["relu", "gelu", "gelu_tanh", "silu", "relu2", "sigmoid", "identity", "leaky_relu", "mish"]
VariantName = Literal[
    "relu", "gelu", "gelu_tanh", "silu", "relu2", "leaky_relu", "mish", "linear",
    "glu", "bilinear", "reglu", "geglu", "swiglu",
]  # fmt: skip


class ActivationNames(NamedTuple):
    """What an activation is called on screen, and in a model's config.json."""

    label: str
    in_files: tuple[str, ...]


ACTIVATION_NAMES: dict[Activation, ActivationNames] = {
    "relu": ActivationNames("ReLU", ("relu",)),
    "gelu": ActivationNames("GELU", ("gelu", "gelu_python")),
    "gelu_tanh": ActivationNames(
        "GELU (tanh)", ("gelu_new", "gelu_fast", "gelu_pytorch_tanh", "gelu_python_tanh", "gelu_accurate")
    ),
    "silu": ActivationNames("SiLU", ("silu", "swish")),
    "relu2": ActivationNames("ReLU²", ("relu2",)),
    "sigmoid": ActivationNames("Sigmoid", ("sigmoid",)),
    "identity": ActivationNames(N_("Identity"), ("linear",)),
    "leaky_relu": ActivationNames("Leaky ReLU", ("leaky_relu",)),
    "mish": ActivationNames("Mish", ("mish",)),
}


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
    "leaky_relu": Variant("Leaky ReLU", "leaky_relu", gated=False),
    "mish": Variant("Mish", "mish", gated=False),
    "linear": Variant(N_("Linear"), "identity", gated=False),
    "glu": Variant("GLU", "sigmoid", gated=True),
    "bilinear": Variant(N_("Bilinear"), "identity", gated=True),
    "reglu": Variant("ReGLU", "relu", gated=True),
    "geglu": Variant("GEGLU", "gelu", gated=True),
    "swiglu": Variant("SwiGLU", "silu", gated=True),
}

VARIANT_LABELS = {name: variant.label for name, variant in VARIANTS.items()}
ACTIVATION_LABELS = {name: names.label for name, names in ACTIVATION_NAMES.items()}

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
    """Return the hidden width of a plain FFN, two thirds of it, and that rounded up to `multiple_of`."""
    # The decimal as typed, so that 2.3 x 100 is 230 and not 229.
    exact = Fraction(str(expansion)) * n_embed
    two_thirds = max(1, int(exact * 2 / 3))
    return WidthSteps(max(1, int(exact)), two_thirds, -(-two_thirds // multiple_of) * multiple_of)
