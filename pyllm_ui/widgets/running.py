"""What a page shows while it waits for a job, and when the job is refused or fails."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from pyllm_core.experiments.infrastructure.experiment import Experiment
from pyllm_core.spec import Cost, Refusal, Setup
from pyllm_core.text.translation import _
from pyllm_ui.server.jobs import Job, QueueFull, TooLarge, jobs
from pyllm_ui.state import session
from pyllm_ui.widgets.failures import explain
from pyllm_ui.widgets.scaling import Demand, offer_smaller

R = TypeVar("R")

_POLL_SECONDS = 0.2


class NotRun(Exception):
    """The experiment gave no result, and the visitor has been told why."""


def run(
    experiment: Experiment[..., R], setup: Setup, *args: Any, demand: Demand | None = None, measured: bool = False
) -> R:
    """Return the experiment's result.

    If it is too large, the visitor is offered smaller settings under which `demand` fits. For their own setup, that
    is by default this one experiment. A `measured` result is taken afresh after `measure_again`.
    """
    attempt = st.session_state.get("_attempt") if measured else None
    key = (experiment, *setup.options().values(), *args, attempt)

    def offer(limit: Cost) -> None:
        if demand:
            offer_smaller(demand, limit)
        elif setup == session.state().setup:
            offer_smaller(Demand(lambda smaller: experiment.cost(smaller, *args)), limit)

    work, cost = partial(experiment, setup, *args), experiment.cost(setup, *args)
    return compute(key, work, cost, offer if session.controls_own_block() else None)


def measure_again() -> None:
    st.button(_("Measure again"), key="measure", on_click=lambda: st.session_state.update(_attempt=uuid4()))


def compute(key: Hashable, work: Callable[[], R], cost: Cost, offer: Callable[[Cost], None] | None = None) -> R:
    """Return the result of any work, run as a job. After a refusal, `offer` may propose something within a cost."""
    try:
        with jobs().join(key, work, cost) as job:
            result: R = wait_for(job, lambda: _("Running…"))
            return result
    except QueueFull as error:
        st.warning(explain(error))
        st.button(_("Try again"), key="retry", icon=":material/refresh:")
    except TooLarge as error:
        if offer:
            st.warning(explain(error) + " " + _("The Parameters page still counts it exactly."))
            offer(error.limit)
        else:
            st.warning(explain(error))
    except (MemoryError, TimeoutError, Refusal) as error:
        st.warning(explain(error))
        if offer:
            offer(Cost(cost.memory // 2, cost.flops // 4))
    raise NotRun


def waiting_label(job: Job) -> str | None:
    """Return the job's place in the queue in words, or None once it is not waiting behind others."""
    ahead = jobs().ahead_of(job) if job.began is None else 0
    return _("Waiting. Jobs ahead of yours: {ahead}", ahead=ahead) if ahead else None


def wait_for(job: Job, label: Callable[[], str]) -> Any:
    """Show a progress bar until the job ends, and return its result.

    Each redraw is also Streamlit's chance to end a run that the visitor has superseded, which then leaves the job.
    """
    # The bar's place is kept even when it is not needed, or the controls below it would move and lose the focus.
    bar, shown = st.empty(), False
    while wait([job.future], _POLL_SECONDS).not_done:
        bar.progress(job.done, waiting_label(job) or label())
        shown = True
    if shown:
        bar.empty()
    return job.future.result()
