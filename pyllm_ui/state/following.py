"""Sizes that follow when the visitor changes another setting. A link is never adjusted: it means what it says."""

from collections.abc import Mapping
from typing import Any

from pyllm_core.spec import ModelConfig, Part, block_parts, model_parts, total
from pyllm_core.spec.counts import matching_width
from pyllm_ui.state.schema import B, b_options, fit, gathered, starting_point

Options = Mapping[str, Any]

FFN_WIDTHS = ("hidden", "shared_hidden", "dense_hidden")
MATCH, MATCH_TOLERANCE = "match", 0.01
_MAY_GIVE_WAY = ("heads", "kv_heads", "rope")
_SET_THE_WIDTH_OF_B = {B + key for key in ("preset", "hidden", "expansion", "multiple_of")}


def in_proportion(start: Options, key: str, n_embed: int) -> int | None:
    """Return the FFN width that keeps the starting design's proportions at another `n_embed`."""
    if start[key] is None:
        return None
    return int(min(max(1, round(start[key] * n_embed / start["n_embed"])), 2**24))


def _following_widths(start: Options, now: Options, n_embed: int) -> dict[str, Any]:
    """Rescale the FFN widths that came with the starting design. One that the visitor typed is left alone."""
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


def _without_b_hidden(options: Options) -> dict[str, Any]:
    return {**options, "b": tuple((key, value) for key, value in options["b"] if key != "hidden")}


def changed(options: Options, changes: Options, unmet: Options | None = None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return all options after the changes, with whatever follows from them, and the wishes that they leave unmet.

    A wish is a value that had to give way, as 12 heads must at width 1,024, or the key MATCH for a match of B that
    became impossible. The `unmet` wishes of earlier changes come true again as soon as they can.
    """
    unmet = unmet or {}
    follow = {key: value for key, value in unmet.items() if key in _MAY_GIVE_WAY}
    if "n_embed" in changes:
        start = starting_point(options["preset"], options["imported"])
        follow |= _following_widths(start, options, changes["n_embed"])
    if f"{B}n_embed" in changes:
        b = b_options(options)
        start = starting_point(b["preset"]) if b["preset"] else dict(options)
        follow |= {B + key: width for key, width in _following_widths(start, b, changes[f"{B}n_embed"]).items()}
    kept_of_b = {} if f"{B}preset" in changes else dict(options["b"])
    wanted = {**options, **gathered(follow | dict(changes), kept_of_b)}
    new = fit(wanted)
    still_unmet = {key: wanted[key] for key in _MAY_GIVE_WAY if wanted[key] != new[key]}

    if not _SET_THE_WIDTH_OF_B & changes.keys() and (MATCH in unmet or _is_matched(options)):
        if width := width_matching_a(new):
            new |= gathered({f"{B}hidden": width}, dict(new["b"]))
        else:
            new, still_unmet[MATCH] = _without_b_hidden(new), True
    return new, still_unmet
