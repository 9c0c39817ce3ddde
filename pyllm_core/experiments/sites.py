"""Does dropout at one site do what the theory says?"""

from math import prod
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.dropout import runs_cost
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.runs import Masks, Moments, train_outputs
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import Array, array
from pyllm_core.frames import frame
from pyllm_core.nn.runtime.probe import Dropout
from pyllm_core.spec import Setup
from pyllm_core.spec.config import DropoutConfig, Site

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_POINTS = 500
# Nothing stands between these two, so they act on the same values.
_IN_A_ROW: tuple[Site, ...] = ("ffn_output", "ffn_branch")


class DropoutEffect(NamedTuple):
    """The share of non-zero values zeroed, the mean relative to the input, and the variance per unit of x²."""

    zeroed: float
    mean: float
    variance: float


def _chain(site: Site) -> tuple[Site, ...]:
    return _IN_A_ROW if site in _IN_A_ROW else (site,)


def theory(dropout: DropoutConfig, site: Site) -> DropoutEffect:
    """Return the expected effect of dropout at a site. For the FFN's output and branch, it is that of both together."""
    keep = prod(1 - dropout.rates()[each] for each in _chain(site))
    return DropoutEffect(1 - keep, 1.0, (1 - keep) / keep)


class SiteCheck(NamedTuple):
    """Theory beside measurement, with some elements' input `x` and measured variance."""

    theory: DropoutEffect
    measured: DropoutEffect
    x: Array
    variance: Array

    def to_frame(self) -> "DataFrame":
        """Return each quantity in theory and as measured."""
        return frame({"quantity": DropoutEffect._fields}, theory=list(self.theory), measured=list(self.measured))

    def plot(self) -> "Figure":
        return plots.as_figure(plots.dropout.site(self))


class _Watcher(Masks):
    """Drops at one chain of sites only, so that the same tensor enters it in every run."""

    def __init__(self, setup: Setup, site: Site) -> None:
        self.chain, rates = _chain(site), setup.block.dropout.rates()
        super().__init__(setup.run.seed, {each: rates[each] for each in self.chain})
        self.before = self.after = torch.empty(0)

    def drop(self, layer: Dropout, x: Tensor) -> Tensor:
        y = super().drop(layer, x)
        if layer.site == self.chain[0]:
            self.before = x
        if layer.site == self.chain[-1]:
            self.after = y
        return y


@experiment(runs_cost)
def site_check(setup: Setup, site: Site) -> SiteCheck:
    """Measure the effect of dropout at one site, with all other sites off."""
    watcher, moments, survivors = _Watcher(setup, site), None, 0
    for outputs in train_outputs(setup, prepare(setup), watcher, setup.run.runs):
        after = watcher.after.expand(len(outputs), *watcher.before.shape)
        moments = moments or Moments(watcher.before)
        moments.add(after)
        survivors += int(after.count_nonzero())
    assert moments is not None
    x, variance = moments.centre.cpu().double().flatten(), moments.variance.flatten()
    energy = x.square().sum()
    measured = DropoutEffect(
        zeroed=float(1 - survivors / (x.count_nonzero().double() * moments.count)),
        mean=float(1 + moments.drift.flatten() @ x / energy),
        variance=float(variance.sum() / energy),
    )
    shown = x.nonzero().flatten()
    shown = shown[:: max(1, len(shown) // _POINTS) | 1][:_POINTS]
    return SiteCheck(theory(setup.block.dropout, site), measured, array(x[shown]), array(variance[shown]))
