"""The link format, version 1: a `State` to query parameters and back. See docs/links.md."""

import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from fractions import Fraction
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, urlencode

from pyllm_core.spec import ModelConfig
from pyllm_ui.state.schema import KEYS, B, State, allowed, declared, fit, gathered, starting_point

VERSION = "1"
AUTO = "auto"

_KEY_ALIASES = {
    "num_heads": "heads", "n_heads": "heads", "n_head": "heads", "n_embd": "n_embed", "d_model": "n_embed",
    "num_kv_heads": "kv_heads", "language": "lang",
}  # fmt: skip
_VALUE_ALIASES = {"swish": "silu", "gpu": "cuda", "fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}


class Problem(NamedTuple):
    """A key with a bad value, in a link or as "typed" into its field, or with a clash or a mistyped name."""

    key: str
    kind: Literal["value", "typed", "clash", "spelling", "version"]


def _tidy(text: str) -> str:
    """Undo case, padding, and the full-width forms that a Chinese keyboard gives."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def _key(typed: str) -> str:
    """Return the key that a name stands for."""
    # A link copied out of HTML has "&amp;" between its keys.
    name = _tidy(typed).removeprefix("amp;").replace("-", "_")
    prefix = B if name.startswith(B) else ""
    name = name.removeprefix(B)
    return prefix + _KEY_ALIASES.get(name, name)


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
        thousand = declared(key).thousand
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
    """Write a value as a link does."""
    if isinstance(value, frozenset):
        return ",".join(sorted(value)) or "none"
    if isinstance(value, float):
        return str(value).removesuffix(".0").replace("e+", "e")
    if isinstance(value, str):
        return value
    return AUTO if value is None else str(value).lower()


def decode(query: Mapping[str, str]) -> tuple[State, list[Problem]]:
    """Read a query. It always gives a valid state: a key with a problem falls back, and the others still apply."""
    given: dict[str, Any] = {}
    problems: list[Problem] = []
    for name, raw in query.items():
        key, text = _key(name), _tidy(raw)
        if not text and not (key in KEYS and allowed(key).length):
            continue
        if key == "v":
            if text != VERSION:
                problems.append(Problem(key, "version"))
        elif key == "imported":
            inner, inner_problems = decode({k: v for k, v in parse_qsl(raw) if k in ModelConfig.option_fields()})
            given[key] = inner.design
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
        changed["imported"] = urlencode(encode(State(design=state.imported)), safe=",")
    return changed


def encode(state: State) -> dict[str, str]:
    return {"v": VERSION} | {key: as_text(value) for key, value in changes(state).items()}
