"""A saved configuration: the link's version, keys and values as one JSON object, with the page's name."""

import json
from typing import Any, NamedTuple

from pyllm_core.spec.json_file import json_object
from pyllm_core.spec.refusal import Refusal
from pyllm_core.text.translation import N_
from pyllm_ui.state import link
from pyllm_ui.state.schema import KEYS, State


class Saved(NamedTuple):
    state: State
    problems: list[link.Problem]
    page: str


def dumps(state: State, page: str) -> str:
    return json.dumps({"v": int(link.VERSION), "page": page, **link.changes(state)}, indent=2, default=sorted) + "\n"


def _as_in_a_link(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return link.as_text(value)


def loads(data: bytes) -> Saved:
    found = json_object(data)
    if "model_type" in found or not found.keys() & {"v", *KEYS}:
        raise Refusal(
            N_("The file is not a configuration saved from this app. A model's config.json goes on the Sizing page.")
        )
    page = str(found.pop("page", "")).strip().lower()
    return Saved(*link.decode({key: _as_in_a_link(value) for key, value in found.items()}), page)
