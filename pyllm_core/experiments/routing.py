"""Which experts do the tokens go to?"""

from typing import NamedTuple

import torch

from pyllm_core.experiments.experiment import experiment
from pyllm_core.experiments.sampling import sample, sample_cost
from pyllm_core.experiments.subject import prepare
from pyllm_core.experiments.summaries import Array, array, corner
from pyllm_core.spec import Setup

TOKENS = 1024


class Routing(NamedTuple):
    """`weights` is (token, expert) for the first sequence. `load` is each expert's share of `tokens` sampled tokens."""

    weights: Array
    load: Array
    tokens: int


@experiment(lambda setup: sample_cost(setup, TOKENS))
def routing(setup: Setup) -> Routing:
    if not (experts := setup.block.ffn.experts):
        raise ValueError("routing needs a block with experts")
    subject, counts = prepare(setup), torch.zeros(experts, dtype=torch.int64)
    for seen in sample(setup, subject, TOKENS):
        counts += seen["mlp_choice"].long().flatten().bincount(minlength=experts)
    seen, tokens = subject.trace(), int(counts.sum()) // setup.block.ffn.top_k
    weights = torch.zeros_like(seen["mlp_router"]).scatter(-1, seen["mlp_choice"].long(), seen["mlp_weights"])
    return Routing(corner(weights[0]), array(counts / tokens), tokens)
