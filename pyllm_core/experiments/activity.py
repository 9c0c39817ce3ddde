"""What goes on inside the real FFN?"""

from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import MAP_COLUMNS, MAP_ROWS, Array, Histogram, corner, histograms
from pyllm_core.frames import frame_of_grid
from pyllm_core.spec import Setup

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class Activity(NamedTuple):
    """The FFN's values before and after its activation.

    `value` and `product` belong to gated FFNs. `neurons` is the first sequence's hidden layer.
    """

    before: Histogram
    after: Histogram
    value: Histogram | None
    product: Histogram | None
    negative_share: float
    zero_share: float
    neurons: Array

    def to_frame(self) -> "DataFrame":
        """Return the hidden value of each token and neuron."""
        return frame_of_grid(self.neurons, ("token", "neuron"), "activity")

    def plot(self) -> "Figure":
        return plots.as_figure(plots.activations.before_and_after(self))


def _by_neuron(setup: Setup, seen: dict[str, Tensor]) -> Tensor:
    """Return the first sequence's hidden layer. Experts stand side by side, at zero for tokens that went elsewhere."""
    if not (experts := setup.block.ffn.experts):
        return seen["mlp_hidden"][0]
    choice = seen["mlp_choice"][0, :MAP_ROWS].long()
    used: Tensor = seen["mlp_hidden"][0, :MAP_ROWS].unflatten(-1, (choice.size(-1), -1))[
        ..., : max(1, MAP_COLUMNS // experts)
    ]
    everyone = used.new_zeros(len(used), experts, used.size(-1))
    return everyone.scatter(1, choice[..., None].expand_as(used), used).flatten(1)


@experiment()
def ffn_activity(setup: Setup, bias: float = 0.0) -> Activity:
    """Look inside the FFN, with `bias` added to every unit just before the activation."""
    seen = prepare(setup).trace(mlp_pre=bias)
    pre, hidden = seen["mlp_pre"], seen["mlp_hidden"]
    before, after = histograms(pre, seen["mlp_act"], trim=setup.trained)
    value, product = histograms(seen["mlp_value"], hidden, trim=setup.trained) if "mlp_value" in seen else (None, None)
    negative, zero = int((pre < 0).count_nonzero()), hidden.numel() - int(hidden.count_nonzero())
    return Activity(
        before, after, value, product, negative / pre.numel(), zero / pre.numel(), corner(_by_neuron(setup, seen))
    )
