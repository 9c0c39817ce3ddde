"""How long does a forward pass take?"""

from time import perf_counter
from typing import NamedTuple

from torch import Tensor

from pyllm_core.experiments.devices import synchronize
from pyllm_core.experiments.experiment import checkpoint, experiment
from pyllm_core.experiments.subject import Eval, prepare
from pyllm_core.spec import Cost, Setup, block_flops, estimate

REPEATS = 9


class Timing(NamedTuple):
    """Seconds of the median of `REPEATS` passes, after one to warm up. Each half includes its norm and its sum."""

    attention: float
    ffn: float
    total: float
    flops: int
    device: str


class _Halfway(Eval):
    at = 0.0

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name == "resid_mid":
            self.at = _now(x)
        return x


def _now(x: Tensor) -> float:
    synchronize(x.device)
    return perf_counter()


@experiment(lambda setup: Cost(estimate(setup).memory, estimate(setup, REPEATS + 1).flops))
def forward_time(setup: Setup) -> Timing:
    subject, halfway, laps = prepare(setup), _Halfway(), []
    for repeat in range(REPEATS + 1):
        checkpoint(repeat / (REPEATS + 1))
        start = _now(subject.x)
        end = _now(subject.block(subject.x, subject.mask, probe=halfway))
        laps.append((halfway.at - start, end - halfway.at, end - start))
    attention, ffn, total = sorted(laps[1:], key=lambda lap: lap[-1])[REPEATS // 2]
    flops = setup.run.batch * block_flops(setup.block, setup.run.tokens)
    return Timing(attention, ffn, total, flops, subject.x.device.type)
