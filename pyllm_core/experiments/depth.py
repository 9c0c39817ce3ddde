"""What happens to the signal, and to its gradient, in a deep stack at init?"""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pyllm_core.experiments.devices import choose_device
from pyllm_core.experiments.experiment import checkpoint, experiment, inference
from pyllm_core.experiments.subject import Eval, Recorder, seeded_input
from pyllm_core.experiments.summaries import Array, array
from pyllm_core.nn import TransformerBlock
from pyllm_core.nn.norms import widen
from pyllm_core.nn.streams import Stream
from pyllm_core.spec import Cost, Setup, block_parts, estimate, total

MAX_DEPTH = 48
_CLASSES = 256
_KEPT_WEIGHTS = 15 * 10**6


class Depth(NamedTuple):
    """`stream` is the RMS after 0, 1, 2… blocks. By block: the RMS of its two branches together, and the norm of
    the gradient of its weight matrices."""

    stream: Array
    branches: Array
    gradient: Array


def layer_of(setup: Setup, layer: int, normed: bool = True) -> TransformerBlock:
    """Layer 0 is the block of the other experiments."""
    run = setup.run
    block = TransformerBlock.from_config(
        setup.block, seed=run.seed + layer * 2**53, device=choose_device(run), dtype=getattr(torch, run.dtype)
    )
    for name in () if normed else ("norm1", "norm2"):
        setattr(block, name, nn.Identity())
    return block


def loss_of(setup: Setup, x: Tensor, normed: bool = True) -> Tensor:
    """Cross-entropy against random labels, through a random head. A stack with norms ends in one."""
    d, x = setup.block.n_embed, widen(x).flatten(0, 1)
    head = Stream(setup.run.seed, "head").normal((_CLASSES, d), d**-0.5).to(x)
    labels = Stream(setup.run.seed, "labels").integers(len(x), _CLASSES).to(x.device)
    return F.cross_entropy((F.rms_norm(x, (d,)) if normed else x) @ head.T, labels)


def _norm(*tensors: Tensor) -> Tensor:
    rows = torch.cat([widen(each.detach()).norm(dim=-1).flatten() for each in tensors]).cpu()
    if not 1e-12 < rows.max() < 1e15:
        # Squares leave float32's range long before the values do.
        rows = torch.stack([torch.linalg.vector_norm(each.detach().cpu(), dtype=torch.float64) for each in tensors])
    return rows.double().square().sum().sqrt()


def _cost(setup: Setup, layers: int, _normed: bool = True) -> Cost:
    one, inputs = (
        estimate(setup),
        8 * setup.run.batch * setup.run.tokens * (layers * setup.block.n_embed + 2 * _CLASSES),
    )
    return Cost(3 * one.memory + inputs + 8 * _KEPT_WEIGHTS, 2 * layers * estimate(setup, 3).flops)


@experiment(_cost)
@inference(False)
def through_depth(setup: Setup, layers: int, normed: bool = True) -> Depth:
    """Only each block's input is kept. The backward pass builds a block again unless it is among the last few."""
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
        array(torch.stack([_norm(x) for x in xs]) * to_rms),
        array(torch.stack(branches) * to_rms),
        array(torch.stack(gradients[::-1])),
    )
