"""Which device runs an experiment."""

from functools import cache

import torch

from pyllm_core.spec.config import Device, RunConfig


@cache
def available_devices() -> tuple[Device, ...]:
    """Best first."""
    found: dict[Device, bool] = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    return tuple(name for name, present in found.items() if present)


def choose_device(run: RunConfig) -> Device:
    """The device asked for, the best one for `auto`, or the CPU in place of one that cannot do the run."""
    able = [name for name in available_devices() if (name, run.dtype) != ("mps", "float64")]
    if run.device == "auto":
        return able[0]
    return run.device if run.device in able else "cpu"


def synchronize(device: torch.device) -> None:
    torch.get_device_module(device).synchronize()


def use_threads(count: int) -> None:
    """For the calling thread's operations, and as the default of threads that have not used torch yet."""
    torch.get_num_threads()  # A thread's first call would otherwise undo the next line.
    torch.set_num_threads(count)
