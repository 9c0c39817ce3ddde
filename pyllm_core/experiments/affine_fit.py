"""How far is the FFN from a linear map?"""

from math import nan
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.sampling import batches_for, sample, sample_cost
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import Array, array
from pyllm_core.frames import frame
from pyllm_core.spec import Cost, Setup

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_POINTS = 600


class Linearity(NamedTuple):
    """How well the best affine map reproduces the FFN.

    `unexplained` is the share of the output's variance that the map misses, and `fitted` and `actual` are outputs for
    tokens that it was not fitted to. The share is nan where the output is constant or not finite.
    """

    unexplained: float
    fitted: Array
    actual: Array
    tokens: int

    def to_frame(self) -> "DataFrame":
        """Return some of the FFN's output values beside the best affine map's."""
        return frame({"value": range(len(self.actual))}, fitted=self.fitted, actual=self.actual)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.activations.linearity(self))


def _tokens(setup: Setup) -> int:
    # Real tokens repeat, so it takes more of them to pin the map down.
    return max(2048, (4 if setup.trained else 2) * setup.block.n_embed)


def _cost(setup: Setup, _bias: float = 0.0) -> Cost:
    d, batches = setup.block.n_embed, batches_for(setup, _tokens(setup))
    base, tokens = sample_cost(setup, _tokens(setup)), batches * setup.run.batch * setup.run.tokens
    # The fit is in float64, whose products take twice as long.
    return Cost(base.memory + 48 * d * d, base.flops + 2 * (4 * tokens + 4 * d) * d * d)


def _pairs(seen: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    return seen["mlp_in"].flatten(0, 1).double(), seen["mlp_out"].flatten(0, 1).double()


@experiment(_cost)
def linearity(setup: Setup, bias: float = 0.0) -> Linearity:
    """Fit an affine map to the FFN by least squares, with `bias` added before its activation."""
    d = setup.block.n_embed
    xx, xy = torch.zeros(2, d, d, dtype=torch.float64)
    x_sum, y_sum, y_squares = torch.zeros(3, d, dtype=torch.float64)
    subject, n = prepare(setup), 0
    for seen in sample(setup, subject, _tokens(setup), bias):
        x, y = _pairs(seen)
        xx.addmm_(x.T, x)
        xy.addmm_(x.T, y)
        x_sum, y_sum, y_squares, n = x_sum + x.sum(0), y_sum + y.sum(0), y_squares + y.square().sum(0), n + len(x)
    xx.addr_(x_sum, x_sum, alpha=-1 / n)
    xy.addr_(x_sum, y_sum, alpha=-1 / n)
    variation = float((y_squares - y_sum.square() / n).sum())
    if not variation > 1e-12 * float(y_squares.sum()):
        return Linearity(nan, array(torch.empty(0)), array(torch.empty(0)), n)

    # A trace of ridge, because LayerNorm's outputs span one dimension less than they have.
    ridge = 1e-10 * float(xx.trace()) / d
    xx.diagonal().add_(ridge)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(xx))
    checkpoint()
    slope = inverse @ xy
    # Each fitted direction absorbs one sample's worth of error; without this a wide FFN would look too linear.
    fitted_directions = d - ridge * float(inverse.trace())
    left = max(0.0, variation - float(xy.mul_(slope).sum()))
    unexplained = left / variation * (n - 1) / (n - 1 - fitted_directions)
    x, y = _pairs(subject.trace(subject.draw(len(subject.x)), mlp_pre=bias))
    fitted = (x[:32] - x_sum / n) @ slope + y_sum / n
    return Linearity(unexplained, array(fitted.T.flatten()[:_POINTS]), array(y[:32].T.flatten()[:_POINTS]), n)
