"""One colour for each component on every page: Okabe and Ito's hues, at a lightness that suits both themes."""

from collections.abc import Iterator
from itertools import cycle

from pyllm_core.spec.variants import ACTIVATION_NAMES, Activation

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

_CURVE_COLOURS = ("attention", "norms", "position_embedding", "token_embedding", "lm_head", "dropout", "stream")
_CURVE_DASHES = ("dash", "dot", "longdash", "dashdot", "longdashdot", "6px,2px", "2px,6px", "10px,3px,2px,3px")


def activation_style(name: Activation) -> tuple[str, str]:
    """Return a colour and a dash by the activation's place in the table. No two get the same pair."""
    index = list(ACTIVATION_NAMES).index(name)
    return COLOURS[_CURVE_COLOURS[index % len(_CURVE_COLOURS)]], _CURVE_DASHES[index % len(_CURVE_DASHES)]


def series() -> Iterator[tuple[str, str]]:
    """Yield a colour and a dash for each line. The first 30 pairs all differ."""
    return zip(cycle(SERIES), cycle(["solid", "dash", "dot", "dashdot", "longdash"]))


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
