"""One visitor's state, kept in step with the address bar."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pyllm_core.spec import ModelConfig, RunConfig
from pyllm_ui import link
from pyllm_ui.state import B, Hideable, State, b_options, fit, gathered, starting_point

# These describe the visitor and not the block, so they outlast a change of preset.
_PERSONAL = ("lang", "device", "present", "hide")
_OF_A_PRESET = (ModelConfig.option_fields().keys() | RunConfig.option_fields().keys()) - {*_PERSONAL}


@dataclass
class Visit:
    state: State
    problems: list[link.Problem]
    queries: deque[dict[str, str]] = field(default_factory=lambda: deque(maxlen=16))
    """What the address bar has held on this page since it was read: a quick second click carries an old query."""

    def __post_init__(self) -> None:
        self.options, self.query = self.state.options(), link.encode(self.state)
        self.setup = self.state.setup


def visit() -> Visit:
    current: Visit = st.session_state["_visit"]
    return current


def state() -> State:
    return visit().state


def shows(controls: Hideable) -> bool:
    return controls not in state().look.hide


@contextmanager
def own_setup_afterwards() -> Iterator[None]:
    """A trained layer holds its whole model, which an idle visitor must not keep in memory."""
    current = visit()
    try:
        yield
    finally:
        current.setup = current.state.setup


def is_settled(key: str) -> bool:
    """Whether the page runs a trained layer, whose weights and input this option cannot change."""
    return visit().setup.trained and key in _OF_A_PRESET and not key.startswith(("drop", "runs", "seed"))


def large_type() -> bool:
    """For the projector, and not for the phones that scan its link."""
    return state().look.present and "Mobi" not in st.context.headers.get("User-Agent", "")


def read_address() -> None:
    """Take the state from the address on arrival, on Back or Forward, and from any link we did not write."""
    query, context = st.query_params.to_dict(), get_script_run_ctx()
    went_back = context is not None and context.is_history_navigation
    if "_visit" not in st.session_state or went_back or (query and query not in visit().queries):
        st.session_state["_visit"] = Visit(*link.decode(query))


def write_address() -> None:
    query, shown = visit().query, st.query_params.to_dict()
    visit().queries.extend(each for each in (shown, query) if each not in visit().queries)
    if query != shown:
        st.query_params.from_dict(query)


def replace(new: State, problems: list[link.Problem]) -> None:
    st.session_state["_visit"] = Visit(new, problems, visit().queries)


def update(**changes: Any) -> None:
    """Change some options; any that would clash with them move to the nearest valid value."""
    options = visit().options
    kept = {} if f"{B}preset" in changes else dict(options["b"])
    replace(State.of(**fit(options | gathered(changes, kept))), [])


def value(key: str) -> Any:
    """The current value of a link key."""
    return b_options(visit().options)[key.removeprefix(B)] if key.startswith(B) else visit().options[key]


def preset_options(preset: str | None) -> dict[str, Any]:
    return starting_point(preset) | {key: visit().options[key] for key in _PERSONAL}


def load_preset(preset: str | None, **changes: Any) -> None:
    """Start the model and its run again from a preset, and go on looking at it in the same way."""
    start = starting_point(preset)
    update(**{key: start[key] for key in ("preset", "weights", *_OF_A_PRESET)} | changes)
