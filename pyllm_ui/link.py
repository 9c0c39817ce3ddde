"""The link format, version 1: a `State` to query parameters and back. See docs/links.md."""

import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, Literal, NamedTuple

from pyllm_ui.state import KEYS, B, State, fit, gathered, starting_point

VERSION = "1"
AUTO = "auto"

_KEY_ALIASES = {
    "num_heads": "heads", "n_heads": "heads", "n_head": "heads", "n_embd": "n_embed", "d_model": "n_embed",
    "num_kv_heads": "kv_heads", "language": "lang",
}  # fmt: skip
_VALUE_ALIASES = {"swish": "silu", "gpu": "cuda", "fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}


class Allowed(NamedTuple):
    """What one key takes, as its config field declares it."""

    choices: tuple[str, ...]
    bounds: tuple[float, float] | None
    whole: bool
    switch: bool
    optional: bool
    many: bool
    length: int | None
    """The most characters of free text."""


class Problem(NamedTuple):
    """A key whose value is bad, clashes with another key's, or whose name looks mistyped."""

    key: str
    kind: Literal["value", "clash", "spelling", "version"]


@cache
def allowed(key: str) -> Allowed:
    key = key.removeprefix(B)
    schema, extra = State.adapter(key).json_schema(), State.option_fields()[key].json_schema_extra
    schema |= extra if isinstance(extra, dict) else {}
    forms = {form["type"]: form for form in schema.get("anyOf", [schema])}
    number = forms.get("integer") or forms.get("number")
    listed = forms["array"]["items"] if "array" in forms else forms.get("string", {})
    return Allowed(
        choices=tuple(schema.get("enum") or listed.get("enum", ())),
        bounds=number and (number["minimum"], number["maximum"]),
        whole="integer" in forms,
        switch="boolean" in forms,
        optional="null" in forms,
        many="array" in forms,
        length=listed.get("maxLength"),
    )


def _tidy(text: str) -> str:
    """Undo case, padding, and the full-width forms that a Chinese keyboard gives."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def _choice(text: str, choices: tuple[str, ...]) -> str:
    def bare(name: str) -> str:
        return re.sub(r"[\s_()-]", "", name)

    wanted = bare(_VALUE_ALIASES.get(text, text))
    for choice in choices:
        if bare(choice) == wanted:
            return choice
    raise ValueError(text)


def _parse(key: str, text: str) -> Any:
    rule = allowed(key)
    if rule.optional and text in (AUTO, "none"):
        return None
    if rule.many:
        return frozenset(_choice(item.strip(), rule.choices) for item in text.split(",") if item not in ("", "none"))
    if rule.choices:
        return _choice(re.split("[-_]", text)[0] if key == "lang" else text, rule.choices)
    if rule.whole and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    return State.check(key.removeprefix(B), text)


def as_text(value: Any) -> str:
    if isinstance(value, frozenset):
        return ",".join(sorted(value)) or "none"
    if isinstance(value, float):
        return str(value).removesuffix(".0").replace("e+", "e")
    return AUTO if value is None else value if isinstance(value, str) else str(value).lower()


def decode(query: Mapping[str, str]) -> tuple[State, list[Problem]]:
    """Any query gives a valid state: keys with a problem fall back, and the others still apply."""
    given: dict[str, Any] = {}
    problems: list[Problem] = []
    for name, raw in query.items():
        # A link copied out of HTML has "&amp;" between its keys.
        key, text = _tidy(name).removeprefix("amp;").replace("-", "_"), _tidy(raw)
        key = B * key.startswith(B) + _KEY_ALIASES.get(key.removeprefix(B), key.removeprefix(B))
        if not text and not (key in KEYS and allowed(key).length):
            continue
        if key == "v":
            problems += [] if text == VERSION else [Problem(key, "version")]
        elif key in KEYS:
            try:
                given[key] = _parse(key, raw if allowed(key).length else text)
            except ValueError:
                problems.append(Problem(key, "value"))
        else:
            problems += [Problem(near, "spelling") for near in get_close_matches(key[:40], KEYS, 1, 0.85)]
    wanted = starting_point(given.get("preset")) | gathered(given, {})
    fitted = fit(wanted)
    before, after = _spread(wanted), _spread(fitted)
    problems += [Problem(key, "clash") for key in after if after[key] != before[key]]
    return State.of(**fitted), list(dict.fromkeys(problems))


def _spread(options: Mapping[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in options.items() if key != "b"}
    return rest | {B + key: value for key, value in options.get("b", ())}


def changes(state: State) -> dict[str, Any]:
    """The preset, and each key that differs from the preset or else from its default."""
    base = starting_point(state.preset) | {"preset": None}
    return _spread({key: value for key, value in state.options().items() if value != base[key]})


def encode(state: State) -> dict[str, str]:
    return {"v": VERSION} | {key: as_text(value) for key, value in changes(state).items()}
