"""Where do the block's values first leave the range of their number type?"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.runs import Masks, train_outputs
from pyllm_core.experiments.infrastructure.sampling import batches_for, chunks
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.frames import frame
from pyllm_core.spec import Cost, Setup, estimate
from pyllm_core.spec.config import Site

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

Stage = Literal["attn_weights", "attn_out", "resid_mid", "mlp_in", "mlp_router", "mlp_hidden", "mlp_out", "resid_post"]
STAGES: tuple[Stage, ...] = get_args(Stage)
"""The tensors that can overflow, in the order of the forward pass."""


class Overflow(NamedTuple):
    """For each stage, the largest share of its values that were not finite in any batch."""

    shares: dict[Stage, float]

    @property
    def stage(self) -> Stage | None:
        """The earliest stage that overflowed, if any did."""
        return next((stage for stage, share in self.shares.items() if share), None)

    def to_frame(self) -> "DataFrame":
        """Return the share of values that overflowed at each stage."""
        return frame({"stage": self.shares}, non_finite=list(self.shares.values()))

    def plot(self) -> "Figure":
        return plots.as_figure(plots.block.non_finite_by_stage(self.shares))


class _Watcher(Masks):
    """Notes the share of each stage's values that are not finite. It applies dropout only at the given rates."""

    def __init__(self, seed: int, rates: Mapping[Site, float], shares: dict[Stage, float]) -> None:
        super().__init__(seed, rates)
        self.shares = shares

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name in STAGES:
            share = int((~x.isfinite()).count_nonzero()) / x.numel()
            self.shares[name] = max(share, self.shares.get(name, 0))
        return super().__call__(name, x)


def can_overflow(setup: Setup) -> bool:
    """Tell whether one block can overflow. Only float16 can: the others reach 1e38, beyond any allowed init scale."""
    return setup.run.dtype == "float16"


def _cost(setup: Setup, tokens: int = 0, runs: int = 0) -> Cost:
    return estimate(setup, 1 + batches_for(setup, tokens) + runs)


@experiment(_cost)
def first_overflow(setup: Setup, tokens: int = 0, runs: int = 0) -> Overflow:
    """Look for values that are not finite.

    It looks at the setup's own input in eval mode, at `tokens` sampled tokens, and at `runs` runs in training mode.
    """
    shares: dict[Stage, float] = {}
    subject, in_eval = prepare(setup), _Watcher(setup.run.seed, {}, shares)
    in_training = _Watcher(setup.run.seed, setup.block.dropout.rates(), shares)
    subject.block(subject.x, subject.mask, probe=in_eval)
    for batches in chunks(setup, batches_for(setup, tokens)):
        subject.block(subject.draw(batches * len(subject.x)), subject.mask, probe=in_eval)
    for _outputs in train_outputs(setup, subject, in_training, runs):
        pass
    return Overflow(shares)
