"""Runs experiments for all visitors: each distinct request once, and heavy ones out of the way of light ones."""

import os
import pickle
import sys
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from time import monotonic
from typing import Any

from cachetools import LRUCache

from pyllm_core.experiments.experiment import monitor
from pyllm_core.spec import Cost
from pyllm_ui.settings import Settings, settings

LIGHT = Cost(memory=200 * 10**6, flops=10**11)
"""Up to about a fifth of a second on two cores."""

# A cache entry's key and Python objects, beyond the bytes of its data.
_ENTRY_OVERHEAD = 4096


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class Job:
    heavy: bool
    future: Future[Any] = field(default_factory=Future)
    waiters: int = 0
    done: float = 0.0


def _yield_to_light_work() -> None:
    # Only Linux gives a thread a priority of its own. The threads that torch starts from it inherit it.
    if sys.platform == "linux":
        with suppress(OSError):  # Some sandboxes refuse; the job then runs at the usual priority.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


class Jobs:
    def __init__(self, limits: Settings) -> None:
        self._limits, self._lock = limits, Lock()
        self._active: dict[Hashable, Job] = {}
        self._results: LRUCache[Hashable, tuple[Any, int]] = LRUCache(limits.cache_bytes, lambda entry: entry[1])
        self._light = ThreadPoolExecutor(1, "light")
        self._heavy = ThreadPoolExecutor(limits.heavy_jobs, "heavy", _yield_to_light_work)

    @contextmanager
    def join(self, key: Hashable, work: Callable[[], Any], cost: Cost) -> Iterator[Job]:
        """Wait on the job for `key`, starting it if need be. It stops when the last waiter leaves."""
        with self._lock:
            job = self._active.get(key) or self._start(key, work, not cost.within(LIGHT))
            job.waiters += 1
        try:
            yield job
        finally:
            with self._lock:
                job.waiters -= 1
                if not job.waiters and self._active.get(key) is job:
                    del self._active[key]
                    job.future.cancel()

    def ahead_of(self, job: Job) -> int:
        with self._lock:
            lane = [other for other in self._active.values() if other.heavy == job.heavy]
        return sum(not other.future.done() for other in lane[: lane.index(job)])

    def _start(self, key: Hashable, work: Callable[[], Any], heavy: bool) -> Job:
        job = Job(heavy)
        if key in self._results:
            job.future.set_result(self._results[key][0])
            return job
        room = self._limits.heavy_jobs + self._limits.queue_length
        if heavy and sum(other.heavy and not other.future.done() for other in self._active.values()) >= room:
            raise QueueFull
        job.future = (self._heavy if heavy else self._light).submit(self._run, key, work, job)
        self._active[key] = job
        return job

    def _run(self, key: Hashable, work: Callable[[], Any], job: Job) -> Any:
        deadline = monotonic() + self._limits.job_seconds

        def watch(done: float | None) -> None:
            if not job.waiters:
                raise CancelledError
            if monotonic() > deadline:
                raise TimeoutError
            job.done = job.done if done is None else done

        with self._lock:  # Held by `join` until the first waiter is counted.
            monitor.set(watch)
        result = work()
        size = len(pickle.dumps(result)) + _ENTRY_OVERHEAD
        with self._lock:
            if size <= self._results.maxsize:
                self._results[key] = (result, size)
        return result


@cache
def jobs() -> Jobs:
    return Jobs(settings())
