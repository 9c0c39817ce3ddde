"""Races as jobs: each is shared by everyone who asks for the same one, and runs while any of them watches."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

from pyllm_core.spec.config import Device
from pyllm_core.training import RaceConfig, Results, python_docs, race
from pyllm_ui.server.jobs import jobs


@dataclass(frozen=True)
class RaceRequest:
    """All that a race's results depend on.

    `digest` stands for `own_text`. Only someone with the very same text can ask for the same race, so a text's
    results stay private.
    """

    config: RaceConfig
    seed: int
    device: Device
    digest: str = ""
    own_text: str | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return python_docs() if self.own_text is None else self.own_text

    @property
    def key(self) -> Hashable:
        return ("race", self.config, self.seed, self.device, self.digest)

    def check_size(self) -> None:
        """Raise `TooLarge` if the race is past the server's limits."""
        jobs().lane_for(self.config.cost())

    def is_running(self) -> bool:
        """Tell whether anyone has this race running or waiting."""
        return jobs().is_active(self.key)

    def cached_results(self) -> Results | None:
        """Return the results, if anyone has run this race lately."""
        results: Results | None = jobs().cached(self.key)
        return results


class Ticket:
    """One visitor's claim on a race. Making one starts or joins the race, or raises `TooLarge` or `QueueFull`."""

    def __init__(self, request: RaceRequest) -> None:
        self.request = request
        request.check_size()
        work = partial(race, request.config, request.own_text, request.seed, request.device)
        # Even a short race would hold up the pages in the light lane.
        self.job = jobs().hold(request.key, work, "heavy", holder=self)

    @property
    def is_running(self) -> bool:
        return not self.job.future.done()

    @property
    def watchers(self) -> int:
        return len(self.job.leases)

    def seconds_left(self) -> float | None:
        """Estimate the time to the end, once a tenth of the race is done."""
        if self.job.began is None or self.job.done < 0.1:
            return None
        return (jobs().clock() - self.job.began) * (1 / self.job.done - 1)

    def renew(self) -> None:
        jobs().renew(self.job, self)

    def cancel(self) -> None:
        """Give up this claim. The race goes on if someone else watches it."""
        jobs().release(self.job, self)
