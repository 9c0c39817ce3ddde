"""Who won? Seeds are paired: seed k of every contender had the same batches."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyllm_core.spec.refusal import N_
from pyllm_core.training.racing import Standing

# Student's t at 97.5%, by the number of seeds.
_T = {3: 4.303, 4: 3.182, 5: 2.776, 6: 2.571, 7: 2.447, 8: 2.365, 9: 2.306, 10: 2.262}


class Gap(NamedTuple):
    """How much higher the other's final held-out loss is than the leader's, and the half-width of its 95% interval."""

    leader: str
    other: str
    gap: float
    margin: float

    @property
    def sentence(self) -> str:
        """English text with this tuple's fields as placeholders."""
        if self.gap > self.margin:
            return N_("{leader} beats {other}, by {gap:.3f} ± {margin:.3f} nats a byte.")
        return N_("{leader} against {other}: too close to call, at {gap:.3f} ± {margin:.3f} nats a byte.")


def verdict(standings: Mapping[str, Standing]) -> list[Gap]:
    """The leader against each other contender, nearest first. One with a diverged seed is out of the race."""
    finals = {name: each.curves["held_out"][-1] for name, each in standings.items() if not any(each.diverged)}
    order = sorted(finals, key=lambda name: float(finals[name].mean()))
    gaps = {name: finals[name] - finals[order[0]] for name in order[1:]}
    return [
        Gap(order[0], name, float(gap.mean()), float(_T[len(gap)] * gap.std(ddof=1) / np.sqrt(len(gap))))
        for name, gap in gaps.items()
    ]
