"""Which device runs an experiment."""

from collections.abc import Callable
from functools import cache

import torch

from pyllm_core.experiments.infrastructure.turns import turn_on
from pyllm_core.spec.config import Device, RunConfig

_allowed: Device = "auto"


def allow_only(device: Device) -> None:
    """Keep this process to one device, with the CPU to fall back on. "auto" allows them all."""
    global _allowed
    _allowed = device
    _tried_gpus.cache_clear()


def _fault_of(gpu: Device) -> str | None:
    """Run a small product on the GPU, and return why it failed, or None if it worked."""
    try:
        with turn_on(gpu):
            ones = torch.ones(8, 8, device=gpu)
            (ones @ ones).softmax(-1).cpu()
    except Exception as error:  # Drivers and builds fail with errors of several unrelated types.
        return str(error).partition("\n")[0]
    return None


@cache
def _tried_gpus() -> dict[Device, str | None]:
    """Try each GPU that torch reports, since it also reports cards that its build has no kernels for."""
    reports: dict[Device, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
    }
    return {gpu: _fault_of(gpu) for gpu, is_present in reports.items() if _allowed in ("auto", gpu) and is_present()}


def available_devices() -> tuple[Device, ...]:
    """Return the devices that work, best first."""
    working = [gpu for gpu, fault in _tried_gpus().items() if fault is None]
    return (*working, "cpu")


def unusable_devices() -> dict[Device, str]:
    """Return each GPU that is present or was asked for, yet cannot be used, with the reason."""
    faults = {gpu: fault for gpu, fault in _tried_gpus().items() if fault is not None}
    if _allowed not in ("auto", "cpu", *_tried_gpus()):
        faults[_allowed] = "torch finds no such device"
    return faults


def choose_device(run: RunConfig) -> Device:
    """Return the device asked for, the best one for `auto`, or the CPU if that one cannot do the run."""
    able = [name for name in available_devices() if (name, run.dtype) != ("mps", "float64")]
    if run.device == "auto":
        return able[0]
    return run.device if run.device in able else "cpu"


def synchronize(device: torch.device) -> None:
    torch.get_device_module(device).synchronize()


def use_threads(count: int) -> None:
    """Set how many cores this thread's operations use. It is also the default of threads that are yet to use torch."""
    torch.get_num_threads()  # A thread's first call would otherwise undo the next line.
    torch.set_num_threads(count)
