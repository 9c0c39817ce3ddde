"""How long work reports its progress, and how it can be stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pyllm_core.experiments.infrastructure.turns import offer_turn

monitor: ContextVar[Callable[..., None] | None] = ContextVar("monitor", default=None)
"""Called between steps with the share of the work done or None, and perhaps a result so far. It may raise to stop."""


def checkpoint(done: float | None = None, *so_far: object) -> None:
    """Mark a point between two steps, where the work may pause or stop."""
    offer_turn()
    if report := monitor.get():
        report(done, *so_far)


@contextmanager
def part_of_work(index: int, parts: int) -> Iterator[None]:
    """Report the progress of one of several equal parts as progress of the whole."""
    report_whole = monitor.get()

    def report_part(done: float | None) -> None:
        if report_whole:
            report_whole(None if done is None else (index + done) / parts)

    token = monitor.set(report_part)
    try:
        yield
    finally:
        monitor.reset(token)
