"""Numbers as the pages write them."""

from collections.abc import Collection
from math import isfinite

from pydantic import ByteSize

MISSING = "–"


def number(value: float, digits: int = 3) -> str:
    """Write `digits` significant figures, in plain notation at everyday sizes."""
    if not isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    if 10 ** (digits - 1) <= abs(value) < 10**6:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".removesuffix(".")


def percent(share: float, digits: int = 1) -> str:
    """Write a share as a percentage. It reads 0% or 100% only if it is exactly that."""
    if not isfinite(share):
        return MISSING
    written, step = f"{share:,.{digits}%}", 10**-digits
    if share > 0 and written == f"{0:.{digits}%}":
        return f"<{step:g}%"
    if share != 1 and written == f"{1:.{digits}%}":
        return f">{100 - step:g}%" if share < 1 else ">100%"
    return written


def signed_percent(change: float) -> str:
    """Write a relative change with its sign. It reads +0.0% or -100.0% only if it is exactly that."""
    if not isfinite(change):
        return MISSING
    for digits in range(1, 7):
        if change in (0, -1) or round(100 * change, digits) not in (0, -100):
            return f"{change:+z,.{digits}%}"
    return f"≈{change:z.0%}"


def byte_size(size: float) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def flops(count: float) -> str:
    prefixes = ("", "k", "M", "G", "T", "P", "E", "Z", "Y")
    step = min((len(str(int(count))) - 1) // 3, len(prefixes) - 1)
    return f"{number(count / 1000**step)} {prefixes[step]}FLOP"


def visible(token: str) -> str:
    """Return a token with visible marks for its white space."""
    marked = token.translate({10: "↵", 13: "↵", 9: "⇥"})
    # A character that draws nothing, such as a no-break space, is written as its code.
    marked = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in marked)
    word = marked.lstrip(" ")
    return "␣" * (len(marked) - len(word)) + word


def shape(sizes: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in sizes)


def product(factors: Collection[tuple[str, float]]) -> str:
    """Write a product by the names of its factors, and then by their values."""
    return f"{' × '.join(name for name, _size in factors)} = {' × '.join(f'{size:,}' for _name, size in factors)}"


def binary_size(size: float) -> str:
    """Write a size in powers of 1,024, as a graphics card's memory is given."""
    return ByteSize(size).human_readable(separator=" ")


def excerpt(text: str, length: int = 120) -> str:
    """Return the beginning of a text, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[:length]} …"
