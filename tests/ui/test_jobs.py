from concurrent.futures import CancelledError
from contextlib import ExitStack
from threading import Event, Semaphore

import pytest

from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.spec import Cost
from pyllm_ui.server.jobs import LEASE, Jobs, QueueFull, TooLarge
from pyllm_ui.server.settings import Settings

LIGHT, HEAVY = Cost(1, 1), Cost(1, 10**12)


class Work:
    def __init__(self):
        self.calls, self.started, self.release = 0, Event(), Event()
        self.steps = Semaphore(0)

    def __call__(self):
        self.calls += 1
        checkpoint(0.5)
        self.started.set()
        while not self.release.wait(0.005):
            checkpoint()
            self.steps.release()
        return "result"

    def goes_on(self):
        """Whether it passes a checkpoint that it reaches after this call."""
        while self.steps.acquire(blocking=False):
            pass
        return self.steps.acquire(timeout=5) and self.steps.acquire(timeout=5)


def result(jobs, key, work, cost=LIGHT):
    with jobs.join(key, work, cost) as job:
        return job.future.result(10)


def test_identical_requests_compute_once_and_outlive_one_waiter():
    jobs, work = Jobs(Settings()), Work()
    with jobs.join("key", work, HEAVY) as job:
        with jobs.join("key", work, HEAVY) as same:
            assert same is job
        assert work.started.wait(10)
        assert job.done == 0.5
        work.release.set()
        assert job.future.result(10) == "result"
    assert (result(jobs, "key", work), work.calls) == ("result", 1)


def test_abandoned_jobs_stop_or_never_start():
    jobs, running, queued = Jobs(Settings()), Work(), Work()
    with jobs.join(1, running, HEAVY) as job, jobs.join(2, queued, HEAVY):
        assert running.started.wait(10)
    with pytest.raises(CancelledError):
        job.future.result(10)
    assert (result(jobs, 1, lambda: "afresh", HEAVY), queued.calls) == ("afresh", 0)


def test_the_heavy_queue_is_bounded_and_light_jobs_pass_it():
    jobs = Jobs(Settings(heavy_jobs=1, queue_length=2))
    with ExitStack() as stack:
        waiting = [stack.enter_context(jobs.join(key, Work(), HEAVY)) for key in range(3)]
        assert [jobs.ahead_of(job) for job in waiting] == [0, 1, 2]
        with pytest.raises(QueueFull):
            result(jobs, "one more", Work(), HEAVY)
        assert result(jobs, "light", lambda: 7) == 7


def test_a_job_past_the_limit_is_not_started():
    work = Work()
    with pytest.raises(TooLarge):
        result(Jobs(Settings(job_flops=1e9)), "key", work, HEAVY)
    assert work.calls == 0


def test_a_job_stops_at_the_time_limit_and_not_before(clock):
    work = Work()
    with Jobs(Settings(job_seconds=60), clock).join("key", work, HEAVY) as job:
        assert work.started.wait(10)
        clock.now = 59
        assert work.goes_on()
        clock.now = 61
        assert isinstance(job.future.exception(10), TimeoutError)


def test_the_cache_keeps_the_latest_results_within_its_bytes():
    jobs = Jobs(Settings(cache_bytes="100kB"))
    for key in range(10):
        result(jobs, key, lambda: bytes(20_000))
    assert result(jobs, "too large to keep", lambda: bytes(200_000))
    assert [result(jobs, key, lambda: None) is not None for key in (9, 8, 7, 6, 5)] == [True] * 4 + [False]


def test_a_job_lives_while_its_lease_is_renewed_and_stops_when_it_runs_out(clock):
    jobs, work = Jobs(Settings(job_seconds=10 * LEASE), clock), Work()
    job = jobs.hold("key", work, "heavy", "visitor")
    for _ in range(3):
        clock.now += LEASE - 1
        assert work.goes_on()
        jobs.renew(job, "visitor")
    clock.now += LEASE + 1
    with pytest.raises(CancelledError):
        job.future.result(10)
