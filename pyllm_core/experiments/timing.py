"""How long does a forward pass take?"""

from time import perf_counter
from typing import NamedTuple

from torch import Tensor

from pyllm_core.experiments.devices import synchronize
from pyllm_core.experiments.experiment import checkpoint, experiment
from pyllm_core.experiments.subject import Eval, prepare
from pyllm_core.spec import Cost, Setup, block_flops, estimate

REPEATS = 9
_SECONDS = 0.05


class Timing(NamedTuple):
    """The best seconds of each half, with its norm and its sum. Other work on the machine only ever adds time."""

    attention: float
    ffn: float
    total: float
    flops: int
    device: str
    passes: int


class _Halfway(Eval):
    at = 0.0

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name == "resid_mid":
            self.at = _now(x)
        return x


def _now(x: Tensor) -> float:
    synchronize(x.device)
    return perf_counter()


@experiment(lambda setup: Cost(estimate(setup).memory, estimate(setup, REPEATS).flops))
def forward_time(setup: Setup) -> Timing:
    subject, halfway = prepare(setup), _Halfway()
    laps: list[tuple[float, float]] = []
    deadline = perf_counter() + _SECONDS
    while len(laps) < REPEATS or perf_counter() < deadline:
        checkpoint(min(1, len(laps) / REPEATS))
        start = _now(subject.x)
        end = _now(subject.block(subject.x, subject.mask, probe=halfway))
        laps.append((halfway.at - start, end - halfway.at))
    attention, ffn = map(min, zip(*laps, strict=True))
    flops = setup.run.batch * block_flops(setup.block, setup.run.tokens)
    return Timing(attention, ffn, attention + ffn, flops, subject.x.device.type, len(laps))
