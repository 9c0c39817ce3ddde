"""Runs experiments for all visitors: each distinct request once, and heavy ones out of the way of light ones."""

import os
import pickle
import sys
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from math import inf
from threading import Lock
from time import monotonic
from typing import Any, Literal

import torch
from cachetools import LRUCache

from pyllm_core.experiments.infrastructure.devices import use_threads
from pyllm_core.experiments.infrastructure.progress import monitor
from pyllm_core.spec import Cost
from pyllm_ui.server.settings import Settings, settings

LIGHT = Cost(memory=200 * 10**6, flops=10**11)
"""Up to about a fifth of a second on two cores."""

LEASE = 90.0
"""Seconds that a job outlives its holder's last sign of life. Browsers slow a hidden tab's timers to one a minute."""

# A cache entry's key and Python objects, beyond the bytes of its data.
_ENTRY_OVERHEAD = 4096


Lane = Literal["light", "heavy", "download"]


class QueueFull(Exception):
    """As many heavy jobs are waiting as may."""


class TooLarge(Exception):
    """A job's estimated cost is past the limit, so it was not started."""

    def __init__(self, cost: Cost, limit: Cost) -> None:
        super().__init__(cost, limit)
        self.cost, self.limit = cost, limit


@dataclass(eq=False)
class Job:
    """One piece of work. `done` is its finished share, and `progress` is whatever else it last reported."""

    key: Hashable
    lane: Lane
    future: Future[Any] = field(default_factory=Future)
    leases: dict[object, float] = field(default_factory=dict)
    began: float | None = None
    done: float = 0.0
    progress: Any = None


def _yield_to_light_work(cores: int) -> None:
    """Let the calling thread run only when no other thread wants the processor."""
    use_threads(cores)
    # Only Linux gives a thread a priority of its own. The threads that torch starts from it inherit it.
    if sys.platform == "linux":
        with suppress(OSError):  # Some sandboxes refuse; the job then runs at the usual priority.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _bytes(result: object) -> int:
    """Measure a result's size, without copying its arrays."""
    buffers: list[pickle.PickleBuffer] = []
    return len(pickle.dumps(result, 5, buffer_callback=buffers.append)) + sum(each.raw().nbytes for each in buffers)


class Jobs:
    """The running and waiting jobs, and the results of recent ones. Leases and time limits go by `clock`."""

    def __init__(self, limits: Settings, clock: Callable[[], float] = monotonic) -> None:
        self.limits, self.clock, self._lock = limits, clock, Lock()
        self._active: dict[Hashable, Job] = {}
        self._results: LRUCache[Hashable, tuple[Any, int]] = LRUCache(limits.cache_bytes, lambda entry: entry[1])
        cores = (torch.get_num_threads(),)
        self._lanes: dict[Lane, ThreadPoolExecutor] = {
            "light": ThreadPoolExecutor(1, "light", use_threads, cores),
            "heavy": ThreadPoolExecutor(limits.heavy_jobs, "heavy", _yield_to_light_work, cores),
            "download": ThreadPoolExecutor(1, "download"),
        }

    def lane_for(self, cost: Cost) -> Lane:
        """Return the lane for work of this cost, or raise `TooLarge`."""
        if not cost.within(self.limits.job_limit):
            raise TooLarge(cost, self.limits.job_limit)
        return "light" if cost.within(LIGHT) else "heavy"

    @contextmanager
    def join(self, key: Hashable, work: Callable[[], Any], cost: Cost) -> Iterator[Job]:
        """Hold the job for as long as the block runs."""
        holder = object()
        job = self.hold(key, work, self.lane_for(cost), holder, inf)
        try:
            yield job
        finally:
            self.release(job, holder)

    def hold(self, key: Hashable, work: Callable[[], Any], lane: Lane, holder: object, seconds: float = LEASE) -> Job:
        """Return the job for `key`, and start it if need be. It stops once no holder keeps renewing its lease.

        A download has no time limit, and its result is not cached.
        """
        with self._lock:
            job = self._active.get(key) or self._start(key, work, lane)
            job.leases[holder] = self.clock() + seconds
        return job

    def renew(self, job: Job, holder: object) -> None:
        """Note that the holder still wants the job."""
        with self._lock:
            job.leases[holder] = self.clock() + LEASE

    def release(self, job: Job, holder: object) -> None:
        with self._lock:
            job.leases.pop(holder, None)
            self._drop_if_abandoned(job)

    def is_active(self, key: Hashable) -> bool:
        return key in self._active

    def cached(self, key: Hashable) -> Any:
        with self._lock:
            return self._results[key][0] if key in self._results else None

    def ahead_of(self, job: Job) -> int:
        """Count the jobs that came before this one in its lane."""
        with self._lock:
            return sum(
                other.lane == job.lane for other in takewhile(lambda other: other is not job, self._active.values())
            )

    def _drop_if_abandoned(self, job: Job) -> None:
        if max(job.leases.values(), default=-inf) < self.clock() and self._active.get(job.key) is job:
            del self._active[job.key]
            job.future.cancel()

    def _start(self, key: Hashable, work: Callable[[], Any], lane: Lane) -> Job:
        job = Job(key, lane)
        if key in self._results:
            job.future.set_result(self._results[key][0])
            return job
        room = self.limits.heavy_jobs + self.limits.queue_length
        if lane == "heavy" and sum(other.lane == lane for other in self._active.values()) >= room:
            raise QueueFull
        job.future = self._lanes[lane].submit(self._run, work, job)
        self._active[key] = job
        return job

    def _run(self, work: Callable[[], Any], job: Job) -> Any:
        job.began = began = self.clock()

        def watch(done: float | None, progress: Any = None) -> None:
            with self._lock:
                self._drop_if_abandoned(job)
                if self._active.get(job.key) is not job:
                    raise CancelledError
            if job.lane != "download" and self.clock() > began + self.limits.job_seconds:
                raise TimeoutError
            job.done = job.done if done is None else done
            job.progress = job.progress if progress is None else progress

        monitor.set(watch)
        try:
            watch(0)
            result = work()
            size = _bytes(result) + _ENTRY_OVERHEAD
            with self._lock:
                if job.lane != "download" and size <= self._results.maxsize:
                    self._results[job.key] = (result, size)
            return result
        finally:
            with self._lock:
                if self._active.get(job.key) is job:
                    del self._active[job.key]


@cache
def jobs() -> Jobs:
    return Jobs(settings())
