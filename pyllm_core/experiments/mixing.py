"""Which part of the block mixes tokens?"""

from typing import NamedTuple

import torch

from pyllm_core.experiments.experiment import experiment
from pyllm_core.experiments.subject import Eval, prepare
from pyllm_core.experiments.summaries import MAP_ROWS, Array, array, stats
from pyllm_core.nn.streams import Stream
from pyllm_core.spec import Setup, estimate

HEADS_SHOWN = 4
POSITIONS_SHOWN = 512


class AttentionMaps(NamedTuple):
    """Weights (head, query, key) of the first sequence's first tokens, and each head's mean largest weight."""

    weights: Array
    peak: Array


@experiment()
def attention_maps(setup: Setup, first_head: int = 0) -> AttentionMaps:
    weights = prepare(setup).trace()["attn_weights"][0, first_head : first_head + HEADS_SHOWN]
    return AttentionMaps(array(weights[:, :MAP_ROWS, :MAP_ROWS]), array(weights.amax(-1).mean(-1)))


class Reach(NamedTuple):
    """The RMS change at each shown position, and how many positions changed: in all, and before the token."""

    change: Array
    changed: int
    earlier: int


class Perturbation(NamedTuple):
    """The shown positions begin at `start`; a long sequence is cut to a window round the token."""

    start: int
    ffn: Reach
    block: Reach


@experiment(lambda setup, *_: estimate(setup, 4))
def perturb(setup: Setup, token: int) -> Perturbation:
    """Replace one token of the first sequence with a fresh random one."""
    if not 0 <= token < setup.run.tokens:
        raise ValueError(f"token must be from 0 to {setup.run.tokens - 1}; got {token}")
    subject = prepare(setup)
    x = subject.x[:1]
    other = x.clone()
    other[0, token] = Stream(setup.run.seed, "perturbation").normal(x.shape[-1:]).to(x)
    start = max(0, min(token - POSITIONS_SHOWN // 2, setup.run.tokens - POSITIONS_SHOWN))

    def reach(before: torch.Tensor, after: torch.Tensor) -> Reach:
        before, after = before[0].cpu().double(), after[0].cpu().double()
        same = before.isclose(after, rtol=0, atol=0, equal_nan=True)
        if setup.block.ffn.experts:
            # An expert's product rounds differently when another token joins or leaves its batch.
            same |= (after - before).abs() <= 8 * torch.finfo(x.dtype).eps * before.abs().amax(-1, keepdim=True)
        change, moved = (after - before).masked_fill(same, 0).square().mean(-1).sqrt(), ~same.all(-1)
        return Reach(array(change[start : start + POSITIONS_SHOWN]), int(moved.sum()), int(moved[:token].sum()))

    ffn = reach(*(subject.block.ffn(each, probe=Eval()) for each in (x, other)))
    block = reach(*(subject.block(each, subject.mask, probe=Eval()) for each in (x, other)))
    return Perturbation(start, ffn, block)


class Reordering(NamedTuple):
    """The RMS distance of attention's output on the reversed tokens from its usual output, and from that reversed."""

    from_same: float
    from_reordered: float


@experiment(lambda setup: estimate(setup, 2))
def reordering(setup: Setup) -> Reordering:
    subject = prepare(setup)
    usual, turned = (subject.trace(x)["attn_out"] for x in (subject.x, subject.x.flip(1)))
    return Reordering(stats(turned - usual).rms, stats(turned - usual.flip(1)).rms)
