"""Says why a job gave no result."""

from pyllm_core.experiments import choose_device
from pyllm_core.spec import Refusal
from pyllm_core.text.formats import byte_size, flops
from pyllm_core.text.translation import _
from pyllm_ui.server.jobs import QueueFull, TooLarge, jobs
from pyllm_ui.state import session
from pyllm_ui.text.messages import worded

Failure = TooLarge | QueueFull | MemoryError | TimeoutError | Refusal


def _too_large(error: TooLarge) -> str:
    cost, limit = error.cost, error.limit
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


def explain(error: Failure) -> str:
    match error:
        case TooLarge():
            return _too_large(error)
        case QueueFull():
            return _("The queue for large jobs is full (PYLLM_QUEUE_LENGTH). Smaller blocks still run at once.")
        case MemoryError():
            device = choose_device(session.state().run)
            return _("The {device} ran out of memory for this block.", device=device.upper())
        case TimeoutError():
            seconds = jobs().limits.job_seconds
            return _("Stopped at this server's time limit of {seconds:g} s (PYLLM_JOB_SECONDS).", seconds=seconds)
        case Refusal():
            return worded(error)
