"""How a page asks for an experiment: refusal past a limit, progress while it waits, a message if it fails."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.experiments.experiment import Experiment
from pyllm_core.spec import Cost, Refusal, Setup, scale_down
from pyllm_ui import session
from pyllm_ui.formats import byte_size, flops
from pyllm_ui.jobs import Job, QueueFull, jobs
from pyllm_ui.language import _
from pyllm_ui.problems import worded
from pyllm_ui.settings import settings
from pyllm_ui.state import B_KEYS

R = TypeVar("R")

_POLL_SECONDS = 0.2


class NotRun(Exception):
    """The experiment gave no result, and the visitor has been told why."""


def run(
    experiment: Experiment[..., R], *args: Any, setup: Setup | None = None, side: str = "", measured: bool = False
) -> R:
    """The result for the visitor's setup, or for the given one, whose keys begin with `side`.

    A `measured` result is taken afresh after `measure_again`.
    """
    setup = setup or session.visit().setup
    key = (experiment, *setup.options().values(), *args, measured and st.session_state.get("_attempt"))
    offer = partial(_offer_smaller, setup, lambda smaller: experiment.cost(smaller, *args), side)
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
    bar = None
    while wait([job.future], _POLL_SECONDS).not_done:
        bar = bar or st.empty()
        ahead = 0 if job.future.running() else jobs().ahead_of(job)
        bar.progress(job.done, _("Waiting. Jobs ahead of yours: {ahead}", ahead=ahead) if ahead else label())
    if bar:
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


def _offer_smaller(setup: Setup, cost: Callable[[Setup], Cost], side: str, limit: Cost) -> None:
    if not setup.trained and (smaller := scale_down(setup, cost, limit)):
        before = setup.options()
        changes = {
            side * (key in B_KEYS) + key: value for key, value in smaller.options().items() if value != before[key]
        }
        st.button(
            _("Run it scaled down: {changes}", changes=", ".join(f"{key} {value:,}" for key, value in changes.items())),
            key="scale_down",
            type="primary",
            wrap=True,
            on_click=partial(session.update, **changes),
        )
