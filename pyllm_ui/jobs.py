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

from pyllm_core.experiments.devices import use_threads
from pyllm_core.experiments.experiment import monitor
from pyllm_core.spec import Cost
from pyllm_ui.settings import Settings, settings

LIGHT = Cost(memory=200 * 10**6, flops=10**11)
"""Up to about a fifth of a second on two cores."""

LEASE = 90.0
"""Seconds that a job outlives its holder's last sign of life. Browsers slow a hidden tab's timers to one a minute."""

# A cache entry's key and Python objects, beyond the bytes of its data.
_ENTRY_OVERHEAD = 4096


Lane = Literal["light", "heavy", "download"]


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class Job:
    """`progress` is whatever the work last reported beside the share that is `done`."""

    key: Hashable
    lane: Lane
    future: Future[Any] = field(default_factory=Future)
    leases: dict[object, float] = field(default_factory=dict)
    began: float | None = None
    done: float = 0.0
    progress: Any = None


def _yield_to_light_work(cores: int) -> None:
    use_threads(cores)
    # Only Linux gives a thread a priority of its own. The threads that torch starts from it inherit it.
    if sys.platform == "linux":
        with suppress(OSError):  # Some sandboxes refuse; the job then runs at the usual priority.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _bytes(result: object) -> int:
    """Arrays are measured where they lie, without a copy."""
    buffers: list[pickle.PickleBuffer] = []
    return len(pickle.dumps(result, 5, buffer_callback=buffers.append)) + sum(each.raw().nbytes for each in buffers)


class Jobs:
    def __init__(self, limits: Settings) -> None:
        self._limits, self._lock = limits, Lock()
        self._active: dict[Hashable, Job] = {}
        self._results: LRUCache[Hashable, tuple[Any, int]] = LRUCache(limits.cache_bytes, lambda entry: entry[1])
        cores = (torch.get_num_threads(),)
        self._lanes: dict[Lane, ThreadPoolExecutor] = {
            "light": ThreadPoolExecutor(1, "light", use_threads, cores),
            "heavy": ThreadPoolExecutor(limits.heavy_jobs, "heavy", _yield_to_light_work, cores),
            "download": ThreadPoolExecutor(1, "download"),
        }

    @contextmanager
    def join(self, key: Hashable, work: Callable[[], Any], cost: Cost) -> Iterator[Job]:
        """Hold the job for as long as the block runs."""
        holder = object()
        job = self.hold(key, work, cost, holder, inf)
        try:
            yield job
        finally:
            self.release(job, holder)

    def hold(
        self, key: Hashable, work: Callable[[], Any], cost: Cost | None, holder: object, seconds: float = LEASE
    ) -> Job:
        """The job for `key`, started if need be. It stops when every holder has released it or failed to renew.

        Work without a cost is a download: it has a lane of its own, no time limit, and no place in the cache.
        """
        lane: Lane = "download" if cost is None else "light" if cost.within(LIGHT) else "heavy"
        with self._lock:
            job = self._active.get(key) or self._start(key, work, lane)
            job.leases[holder] = monotonic() + seconds
        return job

    def renew(self, job: Job, holder: object) -> None:
        with self._lock:
            job.leases[holder] = monotonic() + LEASE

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
        with self._lock:
            return sum(
                other.lane == job.lane for other in takewhile(lambda other: other is not job, self._active.values())
            )

    def _drop_if_abandoned(self, job: Job) -> None:
        if max(job.leases.values(), default=0) < monotonic() and self._active.get(job.key) is job:
            del self._active[job.key]
            job.future.cancel()

    def _start(self, key: Hashable, work: Callable[[], Any], lane: Lane) -> Job:
        job = Job(key, lane)
        if key in self._results:
            job.future.set_result(self._results[key][0])
            return job
        room = self._limits.heavy_jobs + self._limits.queue_length
        if lane == "heavy" and sum(other.lane == lane for other in self._active.values()) >= room:
            raise QueueFull
        job.future = self._lanes[lane].submit(self._run, work, job)
        self._active[key] = job
        return job

    def _run(self, work: Callable[[], Any], job: Job) -> Any:
        job.began = began = monotonic()

        def watch(done: float | None, progress: Any = None) -> None:
            with self._lock:
                self._drop_if_abandoned(job)
                if self._active.get(job.key) is not job:
                    raise CancelledError
            if job.lane != "download" and monotonic() > began + self._limits.job_seconds:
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
