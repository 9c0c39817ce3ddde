"""How long does a forward pass take?"""

from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.devices import synchronize
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.probes import Eval
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.frames import frame
from pyllm_core.spec import Cost, Setup, block_flops, estimate

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

REPEATS = 9
_SECONDS = 0.05


class Timing(NamedTuple):
    """The shortest time of each half of the block, in seconds, including its norm and its residual sum."""

    attention: float
    ffn: float
    total: float
    flops: int
    device: str
    passes: int

    def to_frame(self) -> "DataFrame":
        """Return the seconds of each half and of the whole block."""
        return frame({"step": ("attention", "ffn", "block")}, seconds=[self.attention, self.ffn, self.total])

    def plot(self) -> "Figure":
        return plots.as_figure(plots.block.timing(self))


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
    """Time several forward passes and keep the best, since other work on the machine only ever adds time."""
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
