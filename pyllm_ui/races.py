"""A visitor's race as a job: started by a click, shared with whoever starts the same one, kept alive by a heartbeat."""

from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.spec import Cost, Refusal
from pyllm_core.spec.config import Device
from pyllm_core.training import RaceConfig, Results, python_docs, race
from pyllm_core.training.racing import Standing
from pyllm_core.training.verdict import Gap
from pyllm_ui import labels, navigation, own_text, session
from pyllm_ui.compute import NotRun, failure, too_large
from pyllm_ui.jobs import LIGHT, Job, QueueFull, jobs
from pyllm_ui.language import _
from pyllm_ui.settings import settings
from pyllm_ui.state import State

Draw = Callable[[RaceConfig, Results | None], None]


@dataclass(frozen=True)
class Request:
    """Only those who have the very same text can ask for the same race, so a text's results stay private."""

    config: RaceConfig
    seed: int
    device: Device
    digest: str | None
    text: str | None = field(compare=False)


@dataclass(eq=False)
class Ticket:
    request: Request
    job: Job = field(init=False)


def text_of(request: Request) -> str:
    return python_docs() if request.text is None else request.text


def wanted(state: State) -> Request:
    """Return the race that the state describes."""
    device = choose_device(state.run.replace(dtype="float32"))
    if own := own_text.require(state):
        return Request(state.race, state.run.seed, device, own.digest, own.text)
    return Request(state.race, state.run.seed, device, None, None)


def key_of(request: Request) -> Hashable:
    return ("race", request.config, request.seed, request.device, request.digest)


def _ticket() -> Ticket | None:
    ticket: Ticket | None = st.session_state.get("_race")
    return ticket


def is_running() -> bool:
    return (ticket := _ticket()) is not None and not ticket.job.future.done()


def _cancel() -> None:
    if ticket := st.session_state.pop("_race", None):
        jobs().release(ticket.job, ticket)


def _start(request: Request) -> None:
    cost, ticket = request.config.cost(), Ticket(request)
    if not cost.within(settings().job_limit):
        st.session_state["_race_failure"] = too_large(cost)
        return
    work = partial(race, request.config, request.text, request.seed, request.device)
    if is_running():
        _cancel()
    try:
        # Even a short race would hold up the lane of the light pages.
        ticket.job = jobs().hold(key_of(request), work, Cost(cost.memory, max(cost.flops, 2 * LIGHT.flops)), ticket)
    except QueueFull as error:
        st.session_state["_race_failure"] = failure(error)
        return
    st.session_state["_race"] = ticket


def _collect_failure() -> None:
    if (ticket := _ticket()) and ticket.job.future.done():
        st.session_state["_race"] = None
        try:
            ticket.job.future.result()
        except CancelledError:
            st.session_state["_race_failure"] = _("The race was stopped, because nobody was watching it.")
        except (MemoryError, TimeoutError, Refusal) as error:
            st.session_state["_race_failure"] = failure(error)
        else:
            st.session_state["_race"] = ticket


def finished(request: Request) -> Results | None:
    """The visitor's own result, or that of anyone who has run the same race lately."""
    ended = not is_running()
    _collect_failure()
    if ended and (ticket := _ticket()) and ticket.request == request:
        own: Results = ticket.job.future.result()
        return own
    shared: Results | None = jobs().cached(key_of(request))
    return shared


def _settings_of(ticket: Ticket) -> dict[str, Any]:
    request = ticket.request
    return request.config.options() | {"seed": request.seed, "corpus": own_text.fingerprint(request.digest or "")}


def buttons(request: Request, running: bool) -> None:
    if not running:
        _collect_failure()
    ticket = _ticket()
    busy = running and ticket is not None and ticket.request == request
    with st.container(horizontal=True):
        st.button(
            _("Start"),
            key="start",
            type="primary",
            icon=":material/play_arrow:",
            disabled=busy,
            on_click=_start,
            args=(request,),
        )
        if running:
            st.button(_("Cancel"), key="cancel", icon=":material/stop:", on_click=_cancel)
        if ticket and ticket.request != request:
            restore = partial(session.update, **_settings_of(ticket))
            st.button(_("Back to the settings of your race"), key="restore", icon=":material/undo:", on_click=restore)
    if running and not busy:
        st.info(_("The race that is running has other settings than these. Start would replace it."))
    elif not busy and jobs().is_active(key_of(request)):
        st.info(_("This race is already running. Press Start to watch it."))
    if message := st.session_state.pop("_race_failure", None):
        st.warning(message)


def _beat() -> Ticket:
    if (ticket := _ticket()) is None or ticket.job.future.done():
        st.rerun()
    jobs().renew(ticket.job, ticket)
    return ticket


def watch(draw: Draw | None = None) -> None:
    """Progress, and whatever `draw` makes of the results so far, until the race ends."""
    # A whole class redrawing every second would take the processor from the race that it is watching.
    st.fragment(_redraw, run_every=min(10, 1 + len(_beat().job.leases) // 5))(draw)


def _redraw(draw: Draw | None) -> None:
    ticket = _beat()
    job = ticket.job
    if job.began is None:
        label = _("Waiting. Jobs ahead of yours: {ahead}", ahead=jobs().ahead_of(job))
    elif job.done < 0.1:
        label = _("Running…")
    else:
        label = _("Training. About {seconds:,.0f} s left.", seconds=(monotonic() - job.began) * (1 / job.done - 1))
    st.progress(job.done, label)
    if draw:
        draw(ticket.request.config, job.progress)


@st.fragment(run_every=20)
def keep_alive() -> None:
    """On any other page."""
    query = session.query_with(view=None, **_settings_of(_beat()))
    navigation.page_link("train", query, _("Your race is running"))


def required(request: Request, draw: Draw | None = None) -> Results:
    """The finished race, or else the means to run it."""
    running = is_running()
    if results := finished(request):
        return results
    if not running:
        st.info(_("This needs trained models. Training starts only when you press Start, and takes a short while."))
    buttons(request, running)
    if running:
        watch(draw)
    raise NotRun


def name_of(config: RaceConfig, contender: str) -> str:
    forms = {"expansion": f"{contender}×", "dropout": f"p = {contender}"}
    return forms.get(config.vary) or _(labels.VALUES[config.vary][contender])


def named(config: RaceConfig, results: Results | None) -> dict[str, Standing]:
    return {name_of(config, name): each for name, each in (results.standings if results else {}).items()}


def sentence(config: RaceConfig, gap: Gap) -> str:
    return _(
        gap.sentence, **gap._replace(leader=name_of(config, gap.leader), other=name_of(config, gap.other))._asdict()
    )
