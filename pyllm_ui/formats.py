"""Numbers as the pages write them."""

from collections.abc import Collection
from math import isfinite

from pydantic import ByteSize

MISSING = "–"


def number(value: float, digits: int = 3) -> str:
    """`digits` significant figures, in plain notation at everyday sizes."""
    if not isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    if 10 ** (digits - 1) <= abs(value) < 10**6:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".removesuffix(".")


def percent(share: float, digits: int = 1) -> str:
    if not isfinite(share):
        return MISSING
    return f"<{10**-digits:g}%" if 0 < share < 0.005 * 10**-digits else f"{share:.{digits}%}"


def signed_percent(change: float) -> str:
    return f"{change:+z,.1%}" if isfinite(change) else MISSING


def byte_size(size: float) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def flops(count: float) -> str:
    prefixes = ("", "k", "M", "G", "T", "P", "E", "Z", "Y")
    step = min((len(str(int(count))) - 1) // 3, len(prefixes) - 1)
    return f"{number(count / 1000**step)} {prefixes[step]}FLOP"


def visible(token: str) -> str:
    """A token's white space as marks."""
    marked = token.translate({10: "↵", 13: "↵", 9: "⇥"})
    return "␣" * (len(marked) - len(marked.lstrip(" "))) + marked.lstrip(" ")


def shape(sizes: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in sizes)


def product(factors: Collection[tuple[str, float]]) -> str:
    """A formula and the same with its values filled in."""
    return f"{' × '.join(name for name, _size in factors)} = {' × '.join(f'{size:,}' for _name, size in factors)}"


def binary_size(size: float) -> str:
    """In powers of 1,024, as the memory of a card is."""
    return ByteSize(size).human_readable(separator=" ")
