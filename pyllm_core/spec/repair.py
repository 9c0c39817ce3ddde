"""Options that are each valid can still clash. This moves the dependent one to its nearest fitting value."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

from pyllm_core.spec.config import MAX_HEADS


def divisors(n: int) -> list[int]:
    small = [k for k in range(1, isqrt(n) + 1) if n % k == 0]
    return sorted({*small, *(n // k for k in small)})


def head_choices(n_embed: int, rope: bool) -> list[int]:
    """Return the head counts that divide the width; with RoPE, those that leave an even head size where any does."""
    even = rope and n_embed % 2 == 0
    return [heads for heads in divisors(n_embed // 2 if even else n_embed) if heads <= MAX_HEADS]


def _nearest(choices: list[int], wanted: int) -> int:
    return min(choices, key=lambda choice: abs(choice - wanted))


def repair(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with every clash settled.

    The heads are fitted to the width and the KV heads to the heads. An odd head size switches RoPE off, and a count
    such as `top_k` is cut down to the total that it is a part of.
    """
    fixed = dict(options)
    if fixed["head_size"] is None:
        fixed["heads"] = _nearest(head_choices(fixed["n_embed"], fixed["rope"]), fixed["heads"])
    if fixed["kv_heads"] is not None:
        fixed["kv_heads"] = _nearest(divisors(fixed["heads"]), fixed["kv_heads"])
    if (fixed["head_size"] or fixed["n_embed"] // fixed["heads"]) % 2:
        fixed["rope"] = False
    for part, whole in (("top_k", "experts"), ("dense_layers", "layers"), ("full_layers", "layers")):
        if fixed.get(whole):
            fixed[part] = min(fixed[part], fixed[whole])
    return fixed
