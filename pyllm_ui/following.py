"""Sizes that follow when the visitor changes another setting. A link is never adjusted: it means what it says."""

from collections.abc import Mapping
from typing import Any

from pyllm_core.spec import ModelConfig, Part, block_parts, model_parts, total
from pyllm_core.spec.counts import matching_width
from pyllm_ui.state import B_KEYS, B, b_options, fit, gathered, starting_point

Options = Mapping[str, Any]

FFN_WIDTHS = ("hidden", "shared_hidden", "dense_hidden")
MATCH_TOLERANCE = 0.01
_SET_THE_WIDTH_OF_B = {B + key for key in ("preset", "hidden", "expansion", "multiple_of")}


def in_proportion(start: Options, key: str, n_embed: int) -> int | None:
    """Return the FFN width that keeps the starting design's proportions at another `n_embed`."""
    if start[key] is None:
        return None
    return int(min(max(1, round(start[key] * n_embed / start["n_embed"])), 2**24))


def _following_widths(start: Options, now: Options, n_embed: int) -> dict[str, Any]:
    """A width that came with the starting design keeps its proportion. One that the visitor typed stays."""
    return {
        key: in_proportion(start, key, n_embed)
        for key in FFN_WIDTHS
        if now[key] is not None and now[key] == in_proportion(start, key, now["n_embed"])
    }


def parts_in_scope(design: ModelConfig, scope: str) -> list[Part]:
    return model_parts(design) if scope == "model" else block_parts(design.block, design.traits)


def width_matching_a(options: Options) -> int | None:
    """Return the hidden width that gives B as many parameters as A, or None if no width comes close."""
    a, b = ModelConfig.pick(options), ModelConfig.pick(b_options(options))
    budget = total(parts_in_scope(a, options["scope"]))

    def count(hidden: int) -> int:
        return total(parts_in_scope(b.replace(hidden=hidden), options["scope"]))

    width = matching_width(count, budget)
    return width if abs(count(width) / budget - 1) <= MATCH_TOLERANCE else None


def _is_matched(options: Options) -> bool:
    hidden = dict(options["b"]).get("hidden")
    return hidden is not None and hidden == width_matching_a(options)


def changed(options: Options, changes: Options) -> dict[str, Any]:
    """Return all options after the changes, with whatever follows from them and with clashes settled."""
    follow: dict[str, Any] = {}
    if "n_embed" in changes:
        start = starting_point(options["preset"], options["imported"])
        follow |= _following_widths(start, options, changes["n_embed"])
    if f"{B}n_embed" in changes:
        b = b_options(options)
        start = starting_point(b["preset"]) if b["preset"] else dict(options)
        follow |= {B + key: width for key, width in _following_widths(start, b, changes[f"{B}n_embed"]).items()}
    kept_of_b = {} if f"{B}preset" in changes else dict(options["b"])
    new = fit({**options, **gathered(follow | dict(changes), kept_of_b)})

    resizes = any(key == "scope" or key.removeprefix(B) in B_KEYS for key in changes)
    if resizes and not _SET_THE_WIDTH_OF_B & changes.keys() and _is_matched(options):
        own = {key: value for key, value in new["b"] if key != "hidden"}
        if width := width_matching_a(new):
            own["hidden"] = width
        new["b"] = tuple(sorted(own.items()))
    return new
