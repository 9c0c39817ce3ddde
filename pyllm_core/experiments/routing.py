"""Which experts do the tokens go to?"""

from typing import TYPE_CHECKING, NamedTuple

import torch

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.sampling import sample, sample_cost
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import Array, array, corner
from pyllm_core.frames import frame
from pyllm_core.spec import Setup

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

TOKENS = 1024


class Routing(NamedTuple):
    """Where the tokens go.

    `weights` has the shape (token, expert), for the first sequence. `load` is each expert's share of `tokens` sampled
    tokens.
    """

    weights: Array
    load: Array
    tokens: int

    def to_frame(self) -> "DataFrame":
        """Return each expert's share of the tokens."""
        return frame({"expert": range(len(self.load))}, load=self.load)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.activations.load(self))


@experiment(lambda setup: sample_cost(setup, TOKENS))
def routing(setup: Setup) -> Routing:
    """Record the router's choices, on the setup's input and on more sampled tokens."""
    if not (experts := setup.block.ffn.experts):
        raise ValueError("routing needs a block with experts")
    subject, counts = prepare(setup), torch.zeros(experts, dtype=torch.int64)
    for seen in sample(setup, subject, TOKENS):
        counts += seen["mlp_choice"].long().flatten().bincount(minlength=experts)
    seen, tokens = subject.trace(), int(counts.sum()) // setup.block.ffn.top_k
    weights = torch.zeros_like(seen["mlp_router"]).scatter(-1, seen["mlp_choice"].long(), seen["mlp_weights"])
    return Routing(corner(weights[0]), array(counts / tokens), tokens)
