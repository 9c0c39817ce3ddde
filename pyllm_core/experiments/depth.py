"""What happens to the signal, and to its gradient, in a deep stack at init?"""

from functools import lru_cache
from math import hypot, isfinite
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.devices import choose_device
from pyllm_core.experiments.infrastructure.experiment import experiment, inference
from pyllm_core.experiments.infrastructure.probes import Eval, Recorder
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.subject import seeded_input
from pyllm_core.frames import frame
from pyllm_core.nn import TransformerBlock
from pyllm_core.nn.norms import widen
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import Cost, Setup, block_parts, estimate, total
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

MAX_DEPTH = 48
_CLASSES = 256
_KEPT_WEIGHTS = 15 * 10**6


Fate = Literal["overflows", "underflows", "explodes", "vanishes", "grows", "shrinks", "holds"]


class Depth(NamedTuple):
    """Sizes along a stack, in float64 because they can lie far outside float32's range.

    `stream` is the RMS after 0, 1, 2… blocks. For each block, `branches` is the RMS of the sum of its two branches,
    and `gradient` is the norm of the gradient of its weight matrices.
    """

    stream: NDArray[np.float64]
    branches: NDArray[np.float64]
    gradient: NDArray[np.float64]

    def to_frame(self) -> "DataFrame":
        """Return the sizes at each block, counting from 1. `stream` is the block's output."""
        blocks = range(1, len(self.stream))
        return frame({"block": blocks}, stream=self.stream[1:], branches=self.branches, gradient=self.gradient)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.depth.stream({_("Your stack"): self}))

    @property
    def dies_at(self) -> int | None:
        """The first block, counting from 1, whose output is all zeros or not finite."""
        dead = np.flatnonzero(~np.isfinite(self.stream) | (self.stream == 0))
        return int(dead[0]) if dead.size else None

    @property
    def fate(self) -> Fate:
        """What becomes of the signal between the first block's input and the last block's output."""
        if self.dies_at is not None:
            return "underflows" if self.stream[self.dies_at] == 0 else "overflows"
        growth = self.stream[-1] / self.stream[0]
        if growth > 100:
            return "explodes"
        if growth < 1 / 100:
            return "vanishes"
        if growth > 2:
            return "grows"
        return "shrinks" if growth < 1 / 2 else "holds"


def layer_of(setup: Setup, layer: int, normed: bool = True) -> TransformerBlock:
    """Build one block of the stack. Layer 0 is the block that the other experiments run."""
    run = setup.run
    block = TransformerBlock.from_config(
        setup.block, seed=run.seed + layer * 2**53, device=choose_device(run), dtype=getattr(torch, run.dtype)
    )
    if not normed:
        for name in ("norm1", "norm2"):
            setattr(block, name, nn.Identity())
    return block


def loss_of(setup: Setup, x: Tensor, normed: bool = True) -> Tensor:
    """Return the cross-entropy against random labels, through a random head. A stack with norms ends in one."""
    d, x = setup.block.n_embed, widen(x).flatten(0, 1)
    head = Stream(setup.run.seed, "head").normal((_CLASSES, d), d**-0.5).to(x)
    labels = Stream(setup.run.seed, "labels").integers(len(x), _CLASSES).to(x.device)
    return F.cross_entropy((F.rms_norm(x, (d,)) if normed else x) @ head.T, labels)


def _norm(*tensors: Tensor) -> float:
    """Return the Euclidean norm of all the tensors' values together."""
    rows = torch.cat([widen(each.detach()).norm(dim=-1).flatten() for each in tensors]).cpu()
    if 1e-12 < rows.max() < 1e15:
        return float(rows.double().norm())
    # Squares leave a number type's range long before the values do, so divide by the largest value first.
    largest = float(torch.stack([each.detach().abs().max() for each in tensors]).max())
    if largest == 0 or not isfinite(largest):
        return largest
    return largest * hypot(*(float((each.detach().cpu().double() / largest).norm()) for each in tensors))


def _cost(setup: Setup, layers: int, _normed: bool = True) -> Cost:
    one, inputs = (
        estimate(setup),
        8 * setup.run.batch * setup.run.tokens * (layers * setup.block.n_embed + 2 * _CLASSES),
    )
    return Cost(3 * one.memory + inputs + 8 * _KEPT_WEIGHTS, 2 * layers * estimate(setup, 3).flops)


@experiment(_cost)
@inference(False)
def through_depth(setup: Setup, layers: int, normed: bool = True) -> Depth:
    """Run a stack of untrained blocks forward and backward.

    To save memory, only each block's input is kept, and the backward pass builds all but the last few blocks again.
    """
    if not 1 <= layers <= MAX_DEPTH:
        raise ValueError(f"layers must be from 1 to {MAX_DEPTH}; got {layers}")
    build = lru_cache(_KEPT_WEIGHTS // total(block_parts(setup.block)))(lambda layer: layer_of(setup, layer, normed))
    first, mask = seeded_input(setup)
    xs, branches, gradients = [first], [], []
    for layer in range(layers):
        checkpoint(layer / layers / 3)
        block, seen = build(layer), Recorder({})
        with inference():
            y = block(xs[-1], mask, probe=seen)
        xs.append(y.clone())
        branches.append(_norm(seen.tensors["attn_out"] + seen.tensors["mlp_out"]))
    (flowing,) = torch.autograd.grad(loss_of(setup, xs[-1].requires_grad_(), normed), xs[-1])
    for layer in reversed(range(layers)):
        checkpoint(1 - (layer + 1) / layers * 2 / 3)
        block, x = build(layer), xs[layer].requires_grad_()
        matrices = [weight for name, weight in block.named_parameters() if weight.ndim > 1 and name.endswith("weight")]
        flowing, *of_weights = torch.autograd.grad(block(x, mask, probe=Eval()), [x, *matrices], flowing)
        gradients.append(_norm(*of_weights))
    to_rms = xs[0].numel() ** -0.5
    return Depth(
        _read_only([_norm(x) * to_rms for x in xs]),
        _read_only([norm * to_rms for norm in branches]),
        _read_only(gradients[::-1]),
    )


def _read_only(values: list[float]) -> NDArray[np.float64]:
    frozen = np.array(values)
    frozen.flags.writeable = False
    return frozen
