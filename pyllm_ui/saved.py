"""A saved configuration: the link's version, keys and values as one JSON object, with the page's name."""

import json
from typing import Any, NamedTuple

from pyllm_ui import link
from pyllm_ui.language import N_
from pyllm_ui.state import DEFAULTS, State

MAX_BYTES = 100_000


class Unreadable(ValueError):
    """`message` is English text with placeholders for `values`, so that a page can translate it."""

    def __init__(self, message: str, **values: int) -> None:
        super().__init__(message.format(**values))
        self.message, self.values = message, values


class Saved(NamedTuple):
    state: State
    problems: list[link.Problem]
    page: str


def dumps(state: State, page: str) -> str:
    options = state.options()
    changed = {key: options[key] for key in link.encode(state) if key != "v"}
    return json.dumps({"v": int(link.VERSION), "page": page, **changed}, indent=2, default=sorted) + "\n"


def _as_in_a_link(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return link.as_text(value)


def loads(data: bytes) -> Saved:
    if len(data) > MAX_BYTES:
        raise Unreadable(N_("A saved configuration is at most {limit:,} bytes."), limit=MAX_BYTES)
    try:
        found = json.loads(data)
    except json.JSONDecodeError as error:
        message = N_("The file is not valid JSON: see line {line}, column {column}.")
        raise Unreadable(message, line=error.lineno, column=error.colno) from None
    except (ValueError, RecursionError):
        raise Unreadable(N_("The file is not JSON text in UTF-8 or UTF-16.")) from None
    if not isinstance(found, dict) or "model_type" in found or not found.keys() & {"v", *DEFAULTS}:
        raise Unreadable(N_("The file is JSON, but not a configuration saved from this app."))
    page = str(found.pop("page", "")).strip().lower()
    return Saved(*link.decode({key: _as_in_a_link(value) for key, value in found.items()}), page)
