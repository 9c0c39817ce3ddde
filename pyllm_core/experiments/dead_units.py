"""Is a zero a dead neuron?"""

from typing import TYPE_CHECKING, NamedTuple

import torch

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.sampling import batches_for, sample, sample_cost
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import Array, array
from pyllm_core.frames import frame
from pyllm_core.nn import ACTIVATIONS
from pyllm_core.spec import VARIANTS, Cost, Setup

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

TOKENS = 1024
NEAR_ZERO = 0.01
_BIASES = [k / 4 for k in range(-16, 9)]


class Sparsity(NamedTuple):
    """For each bias, the share of activations that are zero or near zero, and the share of units that are dead.

    A unit is dead when its activation is exactly zero on all `tokens` sampled tokens.
    """

    bias: Array
    zeros: Array
    near_zero: Array
    dead: Array
    chosen: int
    tokens: int

    @property
    def near_zero_limit(self) -> float:
        return NEAR_ZERO

    def to_frame(self) -> "DataFrame":
        """Return the three shares at each bias."""
        return frame({"bias": self.bias}, zeros=self.zeros, near_zero=self.near_zero, dead=self.dead)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.activations.sparsity(self))


def _cost(setup: Setup, _bias: float = 0.0) -> Cost:
    batches = batches_for(setup, TOKENS)
    base = sample_cost(setup, TOKENS)
    values = batches * setup.run.batch * setup.run.tokens * setup.block.hidden_in_use
    return Cost(
        base.memory + 8 * len(_BIASES) * max(1, setup.block.ffn.experts) * setup.block.hidden,
        base.flops + 300 * len(_BIASES) * values,
    )


@experiment(_cost)
def sparsity(setup: Setup, bias: float = 0.0) -> Sparsity:
    """Sweep a bias added before the activation; `chosen` indexes the given one."""
    activation = ACTIVATIONS[VARIANTS[setup.block.ffn.variant].activation]
    biases = sorted({*_BIASES, bias})
    experts, hidden = max(1, setup.block.ffn.experts), setup.block.hidden
    active = torch.zeros(len(biases), experts, hidden)
    large, tokens, values = torch.zeros(len(biases), dtype=torch.float64), 0, 0
    for seen in sample(setup, prepare(setup), TOKENS):
        # One row for each token and expert that it went to; a plain FFN is one expert that takes every token.
        pre = seen["mlp_pre"].reshape(-1, hidden).to(getattr(torch, setup.run.dtype))
        owners = (seen.get("mlp_choice", torch.zeros(len(pre))).flatten() == torch.arange(experts)[:, None]).float()
        tokens, values = tokens + seen["mlp_in"][..., 0].numel(), values + pre.numel()
        for index, shift in enumerate(biases):
            size = activation(pre + shift).abs_().nan_to_num_(nan=1.0)
            active[index].addmm_(owners, size.sign().float())
            large[index] += size.ge_(NEAR_ZERO).float().sum()
    zeros, dead = 1 - active.double().sum((1, 2)) / values, (active == 0).float().mean((1, 2))
    return Sparsity(
        array(torch.tensor(biases)), array(zeros), array(1 - large / values), array(dead), biases.index(bias), tokens
    )
