"""Is a zero a dead neuron?"""

from typing import NamedTuple

import torch

from pyllm_core.experiments.experiment import experiment
from pyllm_core.experiments.sampling import batches_for, sample
from pyllm_core.experiments.subject import prepare
from pyllm_core.experiments.summaries import Array, array
from pyllm_core.nn import ACTIVATIONS
from pyllm_core.spec import VARIANTS, Cost, Setup, estimate

TOKENS = 1024
NEAR_ZERO = 0.01
_BIASES = [k / 4 for k in range(-16, 9)]


class Sparsity(NamedTuple):
    """At each bias: the activation's share of exact zeros, its share near zero, and the share of dead units.

    A unit is dead when its activation is exactly zero on all `tokens` sampled tokens.
    """

    bias: Array
    zeros: Array
    near_zero: Array
    dead: Array
    chosen: int
    tokens: int


def _cost(setup: Setup) -> Cost:
    batches = batches_for(setup, TOKENS)
    base = estimate(setup, batches)
    values = batches * setup.run.batch * setup.run.tokens * setup.block.hidden
    return Cost(base.memory, base.flops + 300 * len(_BIASES) * values)


@experiment(_cost)
def sparsity(setup: Setup, bias: float = 0.0) -> Sparsity:
    """Sweep a bias added before the activation; `chosen` indexes the given one."""
    activation = ACTIVATIONS[VARIANTS[setup.block.ffn.variant].activation]
    biases = sorted({*_BIASES, bias})
    active = torch.zeros(len(biases), setup.block.hidden)
    large, tokens = torch.zeros(len(biases), dtype=torch.float64), 0
    for seen in sample(setup, prepare(setup), TOKENS):
        pre = seen["mlp_pre"].flatten(0, 1)
        tokens += len(pre)
        for index, shift in enumerate(biases):
            size = activation(pre + shift).abs_().nan_to_num_(nan=1.0)
            active[index] += size.sign().sum(0)
            large[index] += size.ge_(NEAR_ZERO).sum()
    values = tokens * setup.block.hidden
    zeros, dead = 1 - active.double().sum(1) / values, (active == 0).float().mean(1)
    return Sparsity(
        array(torch.tensor(biases)), array(zeros), array(1 - large / values), array(dead), biases.index(bias), tokens
    )
