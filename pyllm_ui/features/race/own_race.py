"""The one race that a visitor has started, kept in their session."""

from concurrent.futures import CancelledError
from typing import Any

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.spec import Refusal
from pyllm_core.text.translation import _
from pyllm_core.training import Results
from pyllm_ui.features.race import text_upload
from pyllm_ui.server.jobs import QueueFull, TooLarge
from pyllm_ui.server.races import RaceRequest, Ticket
from pyllm_ui.state import own_text
from pyllm_ui.state.schema import State
from pyllm_ui.widgets.failures import explain


def request_for(state: State) -> RaceRequest:
    """Return the race that the state describes. If its text is gone, ask for that and end the page."""
    device = choose_device(state.run.replace(dtype="float32"))
    if own := text_upload.require(state):
        return RaceRequest(state.race, state.run.seed, device, own.digest, own.text)
    return RaceRequest(state.race, state.run.seed, device)


def settings_of(request: RaceRequest) -> dict[str, Any]:
    """Return the link keys that describe a race."""
    return request.config.options() | {"seed": request.seed, "corpus": own_text.fingerprint(request.digest)}


def ticket() -> Ticket | None:
    held: Ticket | None = st.session_state.get("_race")
    return held


def is_running() -> bool:
    held = ticket()
    return held is not None and held.is_running


def cancel() -> None:
    if held := st.session_state.pop("_race", None):
        held.cancel()


def start(request: RaceRequest) -> None:
    """Start the race in place of any other that the visitor has running."""
    try:
        request.check_size()
        if is_running():
            cancel()
        st.session_state["_race"] = Ticket(request)
    except (TooLarge, QueueFull) as error:
        st.session_state["_race_failure"] = explain(error)


def collect_failure() -> None:
    """If the visitor's race has failed, drop it and keep the reason for `take_failure`."""
    held = ticket()
    if held is None or held.is_running:
        return
    # The race is dropped first, so that an error that nobody foresaw is raised only once.
    st.session_state["_race"] = None
    try:
        held.job.future.result()
    except CancelledError:
        st.session_state["_race_failure"] = _("The race was stopped, because nobody was watching it.")
    except (MemoryError, TimeoutError, Refusal) as error:
        st.session_state["_race_failure"] = explain(error)
    else:
        st.session_state["_race"] = held


def take_failure() -> str | None:
    message: str | None = st.session_state.pop("_race_failure", None)
    return message


def results_of(request: RaceRequest) -> Results | None:
    """Return the visitor's own finished results, or those of anyone who has run the same race lately."""
    has_ended = not is_running()
    collect_failure()
    held = ticket()
    if has_ended and held and held.request == request:
        results: Results = held.job.future.result()
        return results
    return request.cached_results()
