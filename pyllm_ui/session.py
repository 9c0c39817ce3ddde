"""One visitor's state, kept in step with the address bar."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pyllm_ui import link
from pyllm_ui.state import State, fit, starting_point

# These describe the visitor and not the block, so they outlast a change of preset.
_PERSONAL = ("lang", "device")


@dataclass
class Visit:
    state: State
    problems: list[link.Problem]
    queries: deque[dict[str, str]] = field(default_factory=lambda: deque(maxlen=16))
    """What the address bar has held since it was last read. A quick second click still carries an old query."""

    def __post_init__(self) -> None:
        self.options = self.state.options()


def visit() -> Visit:
    current: Visit = st.session_state["_visit"]
    return current


def state() -> State:
    return visit().state


def read_address() -> None:
    """Take the state from the address on arrival, on Back or Forward, and from any link we did not write."""
    query, context = st.query_params.to_dict(), get_script_run_ctx()
    went_back = context is not None and context.is_history_navigation
    if "_visit" not in st.session_state or went_back or (query and query not in visit().queries):
        st.session_state["_visit"] = Visit(*link.decode(query))
        visit().queries.append(query)


def remember_query() -> dict[str, str]:
    """The state's query, noted as one of ours."""
    query = link.encode(state())
    if query not in visit().queries:
        visit().queries.append(query)
    return query


def write_address() -> dict[str, str]:
    query = remember_query()
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)
    return query


def replace(new: State, problems: list[link.Problem]) -> None:
    st.session_state["_visit"] = Visit(new, problems, visit().queries)


def update(**changes: Any) -> None:
    """Change some options; any that would clash with them move to the nearest valid value."""
    replace(State.of(**fit(visit().options | changes)), [])


def load_preset(preset: str | None, **changes: Any) -> None:
    update(**starting_point(preset) | {key: visit().options[key] for key in _PERSONAL} | changes)
