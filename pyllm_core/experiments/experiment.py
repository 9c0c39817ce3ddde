"""What all experiments share: a cost known in advance, progress reports, and one error for lack of memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import update_wrapper
from typing import Concatenate, Generic, ParamSpec, TypeVar

import torch

from pyllm_core.experiments.devices import choose_device
from pyllm_core.experiments.turns import offer_turn, turn_on
from pyllm_core.spec import Cost, Setup, estimate

# glibc hands freed memory back to the kernel unless it has seen a block this large freed (see M_MMAP_THRESHOLD in
# mallopt(3)). Faulting the same pages in again for each chunk of runs takes up to half of an experiment's time.
torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")

P = ParamSpec("P")
R = TypeVar("R")

monitor: ContextVar[Callable[..., None] | None] = ContextVar("monitor", default=None)
"""Called between steps with the share of the work done or None, and perhaps a result so far. It may raise to stop."""


def checkpoint(done: float | None = None, *so_far: object) -> None:
    offer_turn()
    if report := monitor.get():
        report(done, *so_far)


@contextmanager
def part_of_work(index: int, parts: int) -> Iterator[None]:
    """Report the progress of one of several equal parts as progress of the whole."""
    whole = monitor.get()
    token = monitor.set(whole and (lambda done: whole(None if done is None else (index + done) / parts)))
    try:
        yield
    finally:
        monitor.reset(token)


@contextmanager
def inference(mode: bool = True) -> Iterator[None]:
    """torch's inference mode, with `MemoryError` for lack of memory on any device."""
    try:
        with torch.inference_mode(mode):
            yield
    except RuntimeError as error:
        # Only CUDA has an exception type for this; the CPU and MPS allocators say it in words.
        if any(
            words in str(error) for words in ("out of memory", "allocate memory", "not enough memory", "ALLOC_FAILED")
        ):
            raise MemoryError(str(error)) from error
        raise


class Experiment(Generic[P, R]):
    """A function from a setup to a small immutable result, with `cost`, on the same arguments, to ask first."""

    def __init__(self, function: Callable[Concatenate[Setup, P], R], cost: Callable[..., Cost]) -> None:
        self._function, self.cost = function, cost
        update_wrapper(self, function)

    def __call__(self, setup: Setup, *args: P.args, **kwargs: P.kwargs) -> R:
        with turn_on(choose_device(setup.run)), inference():
            return self._function(setup, *args, **kwargs)


def experiment(
    cost: Callable[..., Cost] = lambda setup, *_: estimate(setup),
) -> Callable[[Callable[Concatenate[Setup, P], R]], Experiment[P, R]]:
    return lambda function: Experiment(function, cost)
