"""Makes a function an experiment: its cost is known in advance, and it runs in inference mode on its device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, update_wrapper
from typing import Concatenate, Generic, ParamSpec, TypeVar

import torch

from pyllm_core.experiments.infrastructure.devices import choose_device
from pyllm_core.experiments.infrastructure.turns import turn_on
from pyllm_core.spec import Cost, Setup, estimate

P = ParamSpec("P")
R = TypeVar("R")


@contextmanager
def inference(mode: bool = True) -> Iterator[None]:
    """Enter or leave torch's inference mode, and raise `MemoryError` when any device runs out of memory."""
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


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from returning each chunk's memory to the kernel, which can take half of an experiment's time.

    It keeps freed blocks up to the size of the largest that it has seen freed: see M_MMAP_THRESHOLD in mallopt(3).
    """
    torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


class Experiment(Generic[P, R]):
    """A function from a setup to a small immutable result. `cost` takes the same arguments, and estimates the work."""

    def __init__(self, function: Callable[Concatenate[Setup, P], R], cost: Callable[..., Cost]) -> None:
        self._function, self.cost = function, cost
        update_wrapper(self, function)

    def __call__(self, setup: Setup, *args: P.args, **kwargs: P.kwargs) -> R:
        _keep_freed_memory()
        with turn_on(choose_device(setup.run)), inference():
            return self._function(setup, *args, **kwargs)


def experiment(
    cost: Callable[..., Cost] = lambda setup, *_: estimate(setup),
) -> Callable[[Callable[Concatenate[Setup, P], R]], Experiment[P, R]]:
    """Return a decorator that makes an `Experiment`. By default its cost is that of one forward pass."""
    return lambda function: Experiment(function, cost)
