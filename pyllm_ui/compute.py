"""How a page asks for an experiment: refusal past a limit, progress while it waits, a message if it fails."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.experiments.experiment import Experiment
from pyllm_core.spec import Cost, Refusal, Setup
from pyllm_ui import session
from pyllm_ui.formats import byte_size, flops
from pyllm_ui.jobs import Job, QueueFull, jobs
from pyllm_ui.language import _
from pyllm_ui.problems import worded
from pyllm_ui.scaling import Demand, offer_smaller
from pyllm_ui.settings import settings

R = TypeVar("R")

_POLL_SECONDS = 0.2


class NotRun(Exception):
    """The experiment gave no result, and the visitor has been told why."""


def run(
    experiment: Experiment[..., R],
    *args: Any,
    setup: Setup | None = None,
    demand: Demand | None = None,
    measured: bool = False,
) -> R:
    """Return the experiment's result for the visitor's setup, or for the given one.

    If it is too large, the visitor is offered smaller settings under which `demand` fits. By default that is this
    experiment on their own setup. A `measured` result is taken afresh after `measure_again`.
    """
    if setup is None:
        setup = session.visit().setup
        demand = demand or Demand(lambda smaller: experiment.cost(smaller, *args))
    key = (experiment, *setup.options().values(), *args, measured and st.session_state.get("_attempt"))
    offer = partial(offer_smaller, demand) if demand and not session.visit().setup.trained else None
    return compute(key, partial(experiment, setup, *args), experiment.cost(setup, *args), offer)


def measure_again() -> None:
    st.button(_("Measure again"), key="measure", on_click=lambda: st.session_state.update(_attempt=uuid4()))


def compute(key: Hashable, work: Callable[[], R], cost: Cost, offer: Callable[[Cost], None] | None = None) -> R:
    """Any work, within the server's limits. After a refusal, `offer` may propose something within a given cost."""
    limit = settings().job_limit
    if cost.within(limit):
        try:
            with jobs().join(key, work, cost) as job:
                result: R = waited(job, lambda: _("Running…"))
                return result
        except QueueFull as error:
            st.warning(failure(error))
            st.button(_("Try again"), key="retry", icon=":material/refresh:")
            raise NotRun from None
        except (MemoryError, TimeoutError, Refusal) as error:
            st.warning(failure(error))
            limit = Cost(cost.memory // 2, cost.flops // 4)
    else:
        st.warning(too_large(cost) + (" " + _("The Parameters page still counts it exactly.") if offer else ""))
    if offer:
        offer(limit)
    raise NotRun


def failure(error: QueueFull | MemoryError | TimeoutError | Refusal) -> str:
    match error:
        case QueueFull():
            return _("The queue for large jobs is full (PYLLM_QUEUE_LENGTH). Smaller blocks still run at once.")
        case MemoryError():
            return _(
                "The {device} ran out of memory for this block.", device=choose_device(session.state().run).upper()
            )
        case TimeoutError():
            return _(
                "Stopped at this server's time limit of {seconds:g} s (PYLLM_JOB_SECONDS).",
                seconds=settings().job_seconds,
            )
    return worded(error)


def waited(job: Job, label: Callable[[], str]) -> Any:
    """Each redraw of the bar is also Streamlit's chance to end a superseded run, which then leaves the job."""
    # The bar's place is kept even when it is not needed, or the controls below it would move and lose the focus.
    bar, shown = st.empty(), False
    while wait([job.future], _POLL_SECONDS).not_done:
        shown = True
        ahead = 0 if job.future.running() else jobs().ahead_of(job)
        bar.progress(job.done, _("Waiting. Jobs ahead of yours: {ahead}", ahead=ahead) if ahead else label())
    if shown:
        bar.empty()
    return job.future.result()


def too_large(cost: Cost) -> str:
    limit = settings().job_limit
    if cost.memory > limit.memory:
        needs, allows, name = byte_size(cost.memory), byte_size(limit.memory), "PYLLM_JOB_MEMORY"
    else:
        needs, allows, name = flops(cost.flops), flops(limit.flops), "PYLLM_JOB_FLOPS"
    return _(
        "Too large to run here: this needs about {needs}, and the limit is {allows} ({name}).",
        needs=needs,
        allows=allows,
        name=name,
    )
