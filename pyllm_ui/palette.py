"""One colour for each component on every page: Okabe and Ito's hues, at a lightness that suits both themes."""

from collections.abc import Iterator
from itertools import cycle

COLOURS = {
    "attention": "#2f86c9",
    "ffn": "#e08e0b",
    "norms": "#0f9f78",
    "stream": "#7d8898",
    "dropout": "#d55e2a",
    "token_embedding": "#cc79a7",
    "position_embedding": "#62b8e8",
    "lm_head": "#9478d6",
}

SERIES = [COLOURS[name] for name in ("lm_head", "norms", "dropout", "position_embedding", "token_embedding", "stream")]
"""For designs side by side. It leaves out attention's and the FFN's colours."""

# Curves differ in dash as well as in colour.
CURVES = {
    "relu": (COLOURS["attention"], "dash"),
    "gelu": (COLOURS["norms"], "dot"),
    "gelu_tanh": (COLOURS["position_embedding"], "longdash"),
    "silu": (COLOURS["token_embedding"], "dashdot"),
    "relu2": (COLOURS["lm_head"], "longdashdot"),
    "sigmoid": (COLOURS["dropout"], "6px,2px"),
    "identity": (COLOURS["stream"], "2px,6px"),
}


def series() -> Iterator[tuple[str, str]]:
    """Colours and dashes that do not come round again together for a long while."""
    return zip(cycle(SERIES), cycle(["solid", "dash", "dot", "dashdot", "longdash"]))


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
