"""Decides which contenders the leader of a race has really beaten.

Seed k of every contender saw the same batches, so a race is a randomised block design with the seeds as blocks.
The leader is picked after the losses are seen, so any pair of contenders might end up being compared. Tukey's
intervals allow for that: they hold for all pairs at once.
"""

from collections.abc import Callable, Mapping
from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from pyllm_core.text.translation import _
from pyllm_core.training.results import ContenderResult

CONFIDENCE = 0.95


class Gap(NamedTuple):
    """How much higher the other contender's final held-out loss is than the leader's.

    `gap` is the mean of the differences `by_seed`, and `margin` is the half-width of its confidence interval.
    """

    leader: str
    other: str
    gap: float
    margin: float
    by_seed: tuple[float, ...]

    @property
    def decisive(self) -> bool:
        return self.gap > self.margin

    def sentence(self, label: Callable[[str], str] = str) -> str:
        """Put the gap into words, with `label` naming the contenders."""
        values = {"leader": label(self.leader), "other": label(self.other), "gap": self.gap, "margin": self.margin}
        if self.decisive:
            return _("{leader} beats {other}, by {gap:.3f} ± {margin:.3f} nats per byte.", **values)
        return _("{leader} against {other}: too close to call, at {gap:.3f} ± {margin:.3f} nats per byte.", **values)


@cache
def _critical_range(contenders: int, degrees_of_freedom: int) -> float:
    # SciPy takes most of a second to import, and only a finished race needs it.
    from scipy.stats import studentized_range

    return float(studentized_range.ppf(CONFIDENCE, contenders, degrees_of_freedom))


def _tukey_margin(losses: np.ndarray) -> float:
    """Return the half-width of Tukey's intervals for losses of shape (contenders, seeds)."""
    contenders, seeds = losses.shape
    residuals = losses - losses.mean(axis=0) - losses.mean(axis=1, keepdims=True) + losses.mean()
    degrees_of_freedom = (contenders - 1) * (seeds - 1)
    variance = np.square(residuals).sum() / degrees_of_freedom
    return _critical_range(contenders, degrees_of_freedom) * sqrt(variance / seeds)


def verdict(standings: Mapping[str, ContenderResult]) -> list[Gap]:
    """Compare the leader with each other contender, nearest first. One with a diverged seed is out of the race."""
    finals = {
        name: standing.curves["held_out"][-1].astype(np.float64)
        for name, standing in standings.items()
        if not any(standing.diverged)
    }
    if len(finals) < 2:
        return []
    margin = _tukey_margin(np.stack(list(finals.values())))
    leader, *others = sorted(finals, key=lambda name: float(finals[name].mean()))
    gaps = []
    for other in others:
        differences = finals[other] - finals[leader]
        gaps.append(Gap(leader, other, float(differences.mean()), margin, tuple(differences.tolist())))
    return gaps
