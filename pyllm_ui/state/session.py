"""One visitor's state, kept in step with the address bar."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from pyllm_core.spec import ModelConfig, RunConfig
from pyllm_core.spec.importing import MainSize
from pyllm_ui.internals.streamlit_api import came_by_back_or_forward
from pyllm_ui.state import following, link
from pyllm_ui.state.registry import PAGES, Page
from pyllm_ui.state.schema import B, Hideable, State, b_options, starting_point

# These describe the visitor and not the block, so they outlast a change of preset.
_PERSONAL = ("lang", "device", "present", "hide")
_ORIGIN = ("preset", "imported", "imported_name", "assumed")
_OF_A_PRESET = (ModelConfig.option_fields().keys() | RunConfig.option_fields().keys()) - {*_PERSONAL}


@dataclass
class Visit:
    """A visitor's state, with the problems of the link that it came from."""

    state: State
    problems: list[link.Problem]
    queries: deque[dict[str, str]] = field(default_factory=lambda: deque(maxlen=16))
    """What the address bar has held on this page since it was read: a quick second click carries an old query."""
    shortcuts: deque[tuple[dict[str, str], dict[str, Any]]] = field(default_factory=lambda: deque(maxlen=48))
    """The query of each link on this page that stands for some changes to the visitor's settings, and the changes."""
    unmet: dict[str, Any] = field(default_factory=dict)
    """Values that the visitor chose and that later had to give way. See `following.changed`."""

    def __post_init__(self) -> None:
        self.options, self.query = self.state.options(), link.encode(self.state)


def visit() -> Visit:
    current: Visit = st.session_state["_visit"]
    return current


def state() -> State:
    return visit().state


def shows(controls: Hideable) -> bool:
    """Tell whether a set of controls is shown. A presenter can hide each."""
    return controls not in state().display.hide


def page_name() -> str:
    name: str = st.session_state["_page"]
    return name


def page() -> Page:
    return PAGES[page_name()]


def arrive_at(name: str) -> None:
    """Note which page is open, and drop whatever belonged to the one before it."""
    if st.session_state.get("_page") != name:
        st.session_state["_page"] = name
        visit().queries.clear()
        visit().shortcuts.clear()
    if (view := state().display.view) and view not in page().views:
        replace(state().replace(view=None), visit().problems)


def runs_trained_layer() -> bool:
    return page().takes_weights and state().inspection.weights != "random"


def controls_own_block() -> bool:
    """Tell whether the page is about the block that the visitor's controls describe."""
    return page().controls == "block" and not runs_trained_layer()


def is_fixed(key: str) -> bool:
    """Tell whether the page runs a trained layer, whose weights and input this option cannot change."""
    return key in _OF_A_PRESET and not key.startswith(("drop", "runs", "seed")) and runs_trained_layer()


def large_type() -> bool:
    """Tell whether to use large type. It is for the projector, and not for the phones that scan its link."""
    return state().display.present and "Mobi" not in st.context.headers.get("User-Agent", "")


def read_address() -> None:
    """Take the state from the address on arrival, on Back or Forward, and from any link we did not write."""
    query = st.query_params.to_dict()
    if "_visit" not in st.session_state or came_by_back_or_forward():
        st.session_state["_visit"] = Visit(*link.decode(query))
    elif query and query not in visit().queries:
        # A link was drawn before the visitor's last edit, so its own query would undo that edit.
        changes = next((changes for offered, changes in reversed(visit().shortcuts) if offered == query), None)
        if changes is None:
            st.session_state["_visit"] = Visit(*link.decode(query))
        else:
            update(**changes)


def query_with(**changes: Any) -> dict[str, str]:
    """Return the query for a link that makes these changes to whatever the settings are when it is clicked."""
    query = link.encode(state().replace(**changes))
    keep_settings_on(query, **changes)
    return query


def keep_settings_on(query: dict[str, str], **changes: Any) -> None:
    """Make a click on a link with this query keep the visitor's latest settings, apart from the changes."""
    if (query, changes) not in visit().shortcuts:
        visit().shortcuts.append((query, changes))


def write_address() -> None:
    """Put the state into the address bar."""
    query, shown = visit().query, st.query_params.to_dict()
    visit().queries.extend(each for each in (shown, query) if each not in visit().queries)
    if query != shown:
        st.query_params.from_dict(query)


def replace(new: State, problems: list[link.Problem]) -> None:
    st.session_state["_visit"] = Visit(new, problems, visit().queries, visit().shortcuts)


def update(**changes: Any) -> None:
    """Change some options; any that would clash with them move to the nearest valid value."""
    options, unmet = following.changed(visit().options, changes, visit().unmet)
    replace(State.of(**options), [])
    visit().unmet = unmet


def value(key: str) -> Any:
    """Return the current value of a link key."""
    return b_options(visit().options)[key.removeprefix(B)] if key.startswith(B) else visit().options[key]


def preset_options(preset: str | None) -> dict[str, Any]:
    """Return all options of a preset, with the visitor's own language, device and presenter settings."""
    return starting_point(preset) | {key: visit().options[key] for key in _PERSONAL}


def start() -> dict[str, Any]:
    """Return the options of the preset or imported model that the visitor began with."""
    return starting_point(state().preset, state().imported)


def _start_again(fresh: dict[str, Any]) -> None:
    st.session_state.pop("_own_rates", None)
    update(**{key: fresh[key] for key in (*_ORIGIN, "weights", *_OF_A_PRESET)})


def load_preset(preset: str | None) -> None:
    """Start the model and its run again from a preset, and go on looking at it in the same way."""
    _start_again(starting_point(preset))


def load_imported(model: ModelConfig, name: str, assumed: frozenset[MainSize]) -> None:
    _start_again(starting_point(None, model) | {"imported_name": name, "assumed": assumed})


def undo_changes() -> None:
    _start_again(start() | {key: visit().options[key] for key in _ORIGIN})


def switch_dropout(key: str, on: bool) -> None:
    """Switch a dropout site. One with a rate of its own has that rate again when it is next switched on."""
    own_rates = st.session_state.setdefault("_own_rates", {})
    if on:
        update(**{key: own_rates.get(key, start().get(key)) or True})
    else:
        own_rates[key] = value(key)
        update(**{key: False})
