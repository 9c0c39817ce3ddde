"""The link format, version 1: a `State` to query parameters and back. See docs/links.md."""

import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from fractions import Fraction
from functools import cache
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, urlencode

from pyllm_core.spec import ModelConfig
from pyllm_ui.state import KEYS, B, State, fit, gathered, starting_point

VERSION = "1"
AUTO = "auto"

_KEY_ALIASES = {
    "num_heads": "heads", "n_heads": "heads", "n_head": "heads", "n_embd": "n_embed", "d_model": "n_embed",
    "num_kv_heads": "kv_heads", "language": "lang",
}  # fmt: skip
_VALUE_ALIASES = {"swish": "silu", "gpu": "cuda", "fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}
# A context of 8k is 8,192 tokens, but 2k steps are 2,000.
_COUNTED_IN_THOUSANDS = ("vocab", "steps", "runs", "train_bytes", "seed")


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


def _whole_number(key: str, text: str) -> str:
    """Write out 1,024 and 8k in plain digits."""
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        return text.replace(",", "")
    if short := re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?) ?([km])", text):
        thousand = 1000 if key in _COUNTED_IN_THOUSANDS else 1024
        return str(Fraction(short[1]) * (thousand if short[2] == "k" else thousand**2))
    return text


def parse(key: str, typed: str) -> Any:
    """Return the value of a key as a person typed it, or raise `ValueError`."""
    rule, name = allowed(key), key.removeprefix(B)
    text = typed if rule.length else _tidy(typed)
    if rule.optional and text in (AUTO, "none", ""):
        return None
    if rule.many:
        return frozenset(_choice(item.strip(), rule.choices) for item in text.split(",") if item not in ("", "none"))
    if rule.choices:
        return _choice(re.split("[-_]", text)[0] if key == "lang" else text, rule.choices)
    return State.check(name, _whole_number(name, text) if rule.whole else text)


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
        elif key == "imported":
            inner, inner_problems = decode({k: v for k, v in parse_qsl(raw) if k in ModelConfig.option_fields()})
            given[key] = inner.stack
            problems += inner_problems
        elif key in KEYS:
            try:
                given[key] = parse(key, raw)
            except ValueError:
                problems.append(Problem(key, "value"))
        else:
            problems += [Problem(near, "spelling") for near in get_close_matches(key[:40], KEYS, 1, 0.85)]
    wanted = starting_point(given.get("preset"), given.get("imported")) | gathered(given, {})
    fitted = fit(wanted)
    before, after = _spread(wanted), _spread(fitted)
    problems += [Problem(key, "clash") for key in after if after[key] != before[key]]
    return State.of(**fitted), list(dict.fromkeys(problems))


def _spread(options: Mapping[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in options.items() if key != "b"}
    return rest | {B + key: value for key, value in options.get("b", ())}


def changes(state: State) -> dict[str, Any]:
    """Return the preset or imported model, and each key that differs from it or else from its default."""
    base = starting_point(state.preset, state.imported) | {"preset": None, "imported": None}
    changed = _spread({key: value for key, value in state.options().items() if value != base[key]})
    if state.imported:
        changed["imported"] = urlencode(encode(State(stack=state.imported)), safe=",")
    return changed


def encode(state: State) -> dict[str, str]:
    return {"v": VERSION} | {key: as_text(value) for key, value in changes(state).items()}
