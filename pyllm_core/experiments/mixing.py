"""Which part of the block mixes tokens?"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.probes import Eval
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import MAP_ROWS, Array, array, stats
from pyllm_core.frames import frame, frame_of_grid
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import Setup, estimate

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

HEADS_SHOWN = 4
POSITIONS_SHOWN = 512


class AttentionMaps(NamedTuple):
    """Weights (head, query, key) of the first sequence's first tokens, and each head's mean largest weight."""

    weights: Array
    peak: Array
    first_head: int

    def to_frame(self) -> "DataFrame":
        """Return the weight of each head, query and key."""
        heads = range(self.first_head, self.first_head + len(self.weights))
        return frame_of_grid(self.weights, ("head", "query", "key"), "weight", head=heads)

    def plot(self) -> "Figure":
        """Draw the first head's map."""
        return plots.as_figure(plots.block.attention(self, 0))


@experiment()
def attention_maps(setup: Setup, first_head: int = 0) -> AttentionMaps:
    """Record the attention weights of a few heads, from `first_head` on."""
    weights = prepare(setup).trace()["attn_weights"][0, first_head : first_head + HEADS_SHOWN]
    return AttentionMaps(array(weights[:, :MAP_ROWS, :MAP_ROWS]), array(weights.amax(-1).mean(-1)), first_head)


class Reach(NamedTuple):
    """The RMS change at each shown position, and how many positions changed: in all, and before the token."""

    change: Array
    changed: int
    earlier: int


class Perturbation(NamedTuple):
    """How far the change of one token reaches. A long sequence is cut to a window that begins at `start`."""

    start: int
    ffn: Reach
    block: Reach

    def to_frame(self) -> "DataFrame":
        """Return the RMS change at each position, through the FFN alone and through the block."""
        positions = range(self.start, self.start + len(self.ffn.change))
        return frame({"position": positions}, ffn=self.ffn.change, block=self.block.change)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.block.reach(self, whole_block=True))


class _Routes(Eval):
    """Records which experts each token chooses. Given `fixed` routes, it sends the tokens along those instead."""

    def __init__(self, fixed: Tensor | None = None) -> None:
        self.fixed = fixed
        self.chosen: Tensor | None = None

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name == "mlp_choice":
            self.chosen = x
            if self.fixed is not None:
                return self.fixed
        return super().__call__(name, x)


def _differs(before: Tensor, after: Tensor) -> Tensor:
    """Return, for each position of the one sequence, whether any of its values differs at all."""
    return ~before.isclose(after, rtol=0, atol=0, equal_nan=True).all(-1)[0].cpu()


def _changes(forward: Callable[..., Tensor], x: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """Return the RMS change of each position's output from `x` to `other`, and whether it changed at all."""
    old_routes, new_routes = _Routes(), _Routes()
    before, after = forward(x, probe=old_routes), forward(other, probe=new_routes)
    if old_routes.chosen is None or new_routes.chosen is None:
        changed = _differs(before, after)
    else:
        # An expert's matrix product rounds differently when a token joins or leaves its batch. Along the old routes
        # every batch keeps its shape, so a token that was not affected gives exactly the same output.
        along_old_routes = forward(other, probe=_Routes(fixed=old_routes.chosen))
        changed = _differs(before, along_old_routes) | _differs(old_routes.chosen, new_routes.chosen)
    difference = after[0].cpu().double() - before[0].cpu().double()
    return difference.square().mean(-1).sqrt().masked_fill(~changed, 0), changed


@experiment(lambda setup, *_: estimate(setup, 6 if setup.block.ffn.experts else 4))
def perturb(setup: Setup, token: int) -> Perturbation:
    """Replace one token of the first sequence with a fresh random one."""
    if not 0 <= token < setup.run.tokens:
        raise ValueError(f"token must be from 0 to {setup.run.tokens - 1}; got {token}")
    subject = prepare(setup)
    x = subject.x[:1]
    other = x.clone()
    other[0, token] = Stream(setup.run.seed, "perturbation").normal(x.shape[-1:]).to(x)
    start = max(0, min(token - POSITIONS_SHOWN // 2, setup.run.tokens - POSITIONS_SHOWN))

    def reach(forward: Callable[..., Tensor]) -> Reach:
        change, changed = _changes(forward, x, other)
        return Reach(array(change[start : start + POSITIONS_SHOWN]), int(changed.sum()), int(changed[:token].sum()))

    return Perturbation(start, reach(subject.block.ffn), reach(partial(subject.block, mask=subject.mask)))


class Reordering(NamedTuple):
    """The RMS distance of attention's output on the reversed tokens from its usual output, and from that reversed."""

    from_same: float
    from_reordered: float

    def to_frame(self) -> "DataFrame":
        """Return both distances."""
        return frame({"distance": self._fields}, rms=list(self))

    def plot(self) -> "Figure":
        return plots.as_figure(plots.block.reordering(self))


@experiment(lambda setup: estimate(setup, 2))
def reordering(setup: Setup) -> Reordering:
    """Run attention on the tokens in reverse order."""
    subject = prepare(setup)
    usual, turned = (subject.trace(x)["attn_out"] for x in (subject.x, subject.x.flip(1)))
    return Reordering(stats(turned - usual).rms, stats(turned - usual.flip(1)).rms)
