"""How a page asks for an experiment: refusal past a limit, progress while it waits, a message if it fails."""

from collections.abc import Hashable
from concurrent.futures import wait
from functools import partial
from typing import Any, NoReturn, TypeVar

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.experiments.experiment import Experiment
from pyllm_core.spec import Cost, Setup, scale_down
from pyllm_ui import session
from pyllm_ui.formats import byte_size, flops
from pyllm_ui.jobs import Job, QueueFull, jobs
from pyllm_ui.language import _
from pyllm_ui.settings import settings

R = TypeVar("R")

_POLL_SECONDS = 0.2


class NotRun(Exception):
    """The experiment gave no result, and the visitor has been told why."""


def run(experiment: Experiment[..., R], *args: Any, setup: Setup | None = None, attempt: Hashable = None) -> R:
    """The result for the visitor's setup. A new `attempt` measures afresh."""
    setup = setup or session.state().setup
    cost = experiment.cost(setup)
    if not cost.within(settings().job_limit):
        _refuse(_too_large(cost), experiment, setup, settings().job_limit)
    key = (experiment, *setup.options().values(), *args, attempt)
    quarter = Cost(cost.memory // 2, cost.flops // 4)
    try:
        with jobs().join(key, partial(experiment, setup, *args), cost) as job:
            _wait(job)
            result: R = job.future.result()
            return result
    except MemoryError:
        device = choose_device(setup.run).upper()
        _refuse(_("The {device} ran out of memory for this block.", device=device), experiment, setup, quarter)
    except TimeoutError:
        message = _(
            "Stopped at this server's time limit of {seconds:g} s (PYLLM_JOB_SECONDS).", seconds=settings().job_seconds
        )
        _refuse(message, experiment, setup, quarter)
    except QueueFull:
        st.warning(_("The queue for large jobs is full (PYLLM_QUEUE_LENGTH). Smaller blocks still run at once."))
        st.button(_("Try again"), key="retry", icon=":material/refresh:")
        raise NotRun from None


def _wait(job: Job) -> None:
    """Each redraw of the bar is also Streamlit's chance to end a superseded run, which then leaves the job."""
    bar = None
    while wait([job.future], _POLL_SECONDS).not_done:
        bar = bar or st.empty()
        ahead = 0 if job.future.running() else jobs().ahead_of(job)
        bar.progress(job.done, _("Waiting. Jobs ahead of yours: {ahead}", ahead=ahead) if ahead else _("Running…"))
    if bar:
        bar.empty()


def _too_large(cost: Cost) -> str:
    limit = settings().job_limit
    if cost.memory > limit.memory:
        needs, allows, name = byte_size(cost.memory), byte_size(limit.memory), "PYLLM_JOB_MEMORY"
    else:
        needs, allows, name = flops(cost.flops), flops(limit.flops), "PYLLM_JOB_FLOPS"
    return _(
        "Too large to run here: this needs about {needs}, and the limit is {allows} ({name}). "
        "The Parameters page still counts it exactly.",
        needs=needs,
        allows=allows,
        name=name,
    )


def _refuse(message: str, experiment: Experiment[..., Any], setup: Setup, limit: Cost) -> NoReturn:
    st.warning(message)
    if smaller := scale_down(setup, experiment.cost, limit):
        before = setup.options()
        changes = {key: value for key, value in smaller.options().items() if value != before[key]}
        st.button(
            _("Run it scaled down: {changes}", changes=", ".join(f"{key} {value:,}" for key, value in changes.items())),
            key="scale_down",
            type="primary",
            wrap=True,
            on_click=partial(session.update, **changes),
        )
    raise NotRun
