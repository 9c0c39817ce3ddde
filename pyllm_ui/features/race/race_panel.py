"""Draws a race's buttons and progress. While it is drawn, it keeps the race alive."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pyllm_core.text.translation import _
from pyllm_core.training import RaceConfig, Results
from pyllm_ui.features.race import own_race
from pyllm_ui.server.races import RaceRequest, Ticket
from pyllm_ui.state import session
from pyllm_ui.widgets import navigation
from pyllm_ui.widgets.running import NotRun, waiting_label

DrawResults = Callable[[RaceConfig, Results | None], None]

_PAGE = "train"


def buttons(request: RaceRequest, running: bool) -> None:
    """Draw Start for the requested race, and what the visitor can do about the one that they have already."""
    if not running:
        own_race.collect_failure()
    ticket = own_race.ticket()
    is_this_one = ticket is not None and ticket.request == request
    with st.container(horizontal=True):
        st.button(
            _("Start"),
            key="start",
            type="primary",
            icon=":material/play_arrow:",
            disabled=running and is_this_one,
            on_click=partial(own_race.start, request),
        )
        if running:
            st.button(_("Cancel"), key="cancel", icon=":material/stop:", on_click=own_race.cancel)
        if ticket and not is_this_one:
            restore = partial(session.update, **own_race.settings_of(ticket.request))
            st.button(_("Back to the settings of your race"), key="restore", icon=":material/undo:", on_click=restore)
    if running and not is_this_one:
        st.info(_("The race that is running has other settings than these. Start would replace it."))
    elif not running and request.is_running():
        st.info(_("This race is already running. Press Start to watch it."))
    if message := own_race.take_failure():
        st.warning(message)


def _renewed_ticket() -> Ticket:
    """Keep the race alive, or draw the whole page again if it has ended."""
    ticket = own_race.ticket()
    if ticket is None or not ticket.is_running:
        st.rerun()
    ticket.renew()
    return ticket


def _progress(draw: DrawResults | None) -> None:
    ticket = _renewed_ticket()
    seconds = ticket.seconds_left()
    label = _("Running…") if seconds is None else _("Training. About {seconds:,.0f} s left.", seconds=seconds)
    st.progress(ticket.job.done, waiting_label(ticket.job) or label)
    if draw:
        draw(ticket.request.config, ticket.job.progress)


def watch(draw: DrawResults | None = None) -> None:
    """Draw the progress, and whatever `draw` makes of the results so far, again and again until the race ends."""
    # A whole class redrawing every second would take the processor from the race that it is watching.
    interval = min(10, 1 + _renewed_ticket().watchers // 5)
    st.fragment(_progress, run_every=interval)(draw)


@st.fragment(run_every=20)
def _link_that_renews() -> None:
    query = session.query_with(view=None, **own_race.settings_of(_renewed_ticket().request))
    navigation.page_link(_PAGE, query, _("Your race is running"))


def link_to_running_race() -> None:
    """On any page but the race's own, keep the visitor's race alive and link to it."""
    if own_race.is_running() and session.page_name() != _PAGE:
        _link_that_renews()


def require_results(request: RaceRequest, draw: DrawResults | None = None) -> Results:
    """Return the finished race's results. Without them, draw the means to run the race and end the page."""
    running = own_race.is_running()
    if results := own_race.results_of(request):
        return results
    if not running:
        st.info(_("This needs trained models. Training starts only when you press Start, and takes a short while."))
    buttons(request, running)
    if running:
        watch(draw)
    raise NotRun
