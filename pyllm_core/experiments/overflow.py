"""Where do the block's values first leave the range of their number type?"""

from typing import Literal, get_args

from torch import Tensor

from pyllm_core.experiments.experiment import experiment
from pyllm_core.experiments.runs import Masks, train_outputs
from pyllm_core.experiments.sampling import batches_for, chunks
from pyllm_core.experiments.subject import prepare
from pyllm_core.spec import Cost, Setup, estimate

Stage = Literal["attn_weights", "attn_out", "resid_mid", "mlp_in", "mlp_router", "mlp_hidden", "mlp_out", "resid_post"]
STAGES: tuple[Stage, ...] = get_args(Stage)
"""The tensors that can overflow, in the order of the forward pass."""


class _Watcher(Masks):
    """Notes each stage that holds a value that is not finite. It applies dropout only at the given rates."""

    def __init__(self, setup: Setup, training: bool) -> None:
        super().__init__(setup.run.seed, setup.block.dropout.rates() if training else {})
        self.overflowed: set[Stage] = set()

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name in STAGES and not x.isfinite().all():
            self.overflowed.add(name)
        return super().__call__(name, x)


def can_overflow(setup: Setup) -> bool:
    """Only float16 can overflow within one block: the other types reach 1e38, far beyond the largest init scale."""
    return setup.run.dtype == "float16"


def _cost(setup: Setup, tokens: int = 0, runs: int = 0) -> Cost:
    return estimate(setup, 1 + batches_for(setup, tokens) + runs)


@experiment(_cost)
def first_overflow(setup: Setup, tokens: int = 0, runs: int = 0) -> Stage | None:
    """Return the earliest stage with a value that is not finite, or None.

    It looks at the setup's own input in eval mode, at `tokens` sampled tokens, and at `runs` runs in training mode.
    """
    subject, in_eval, in_training = prepare(setup), _Watcher(setup, training=False), _Watcher(setup, training=True)
    subject.block(subject.x, subject.mask, probe=in_eval)
    for batches in chunks(setup, batches_for(setup, tokens)):
        subject.block(subject.draw(batches * len(subject.x)), subject.mask, probe=in_eval)
    for _outputs in train_outputs(setup, subject, in_training, runs):
        pass
    return min(in_eval.overflowed | in_training.overflowed, key=STAGES.index, default=None)
