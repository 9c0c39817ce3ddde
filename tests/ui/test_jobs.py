from concurrent.futures import CancelledError
from contextlib import ExitStack
from threading import Event

import pytest

from pyllm_core.experiments.experiment import checkpoint
from pyllm_core.spec import Cost
from pyllm_ui.jobs import Jobs, QueueFull
from pyllm_ui.settings import Settings

LIGHT, HEAVY = Cost(1, 1), Cost(1, 10**15)


class Work:
    def __init__(self):
        self.calls, self.started, self.release = 0, Event(), Event()

    def __call__(self):
        self.calls += 1
        checkpoint(0.5)
        self.started.set()
        while not self.release.wait(0.005):
            checkpoint()
        return "result"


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


def test_time_limit():
    with pytest.raises(TimeoutError), Jobs(Settings(job_seconds=0.05)).join("key", Work(), HEAVY) as job:
        raise job.future.exception(10)
    assert job.future.done()


def test_the_cache_keeps_the_latest_results_within_its_bytes():
    jobs = Jobs(Settings(cache_bytes="100kB"))
    for key in range(10):
        result(jobs, key, lambda: bytes(20_000))
    assert result(jobs, "too large to keep", lambda: bytes(200_000))
    assert [result(jobs, key, lambda: None) is not None for key in (9, 8, 7, 6, 5)] == [True] * 4 + [False]


def test_a_job_stops_when_its_lease_runs_out():
    job = Jobs(Settings()).hold("key", Work(), HEAVY, "visitor", seconds=0.05)
    with pytest.raises(CancelledError):
        job.future.result(10)
