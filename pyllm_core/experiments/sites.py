"""Does dropout at one site do what the theory says?"""

from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

from pyllm_core.experiments.dropout import runs_cost
from pyllm_core.experiments.experiment import experiment
from pyllm_core.experiments.runs import Masks, Moments, train_outputs
from pyllm_core.experiments.subject import prepare
from pyllm_core.experiments.summaries import Array, array
from pyllm_core.nn.probe import Dropout
from pyllm_core.spec import Setup
from pyllm_core.spec.config import DropoutConfig, Site

_POINTS = 500
# Nothing stands between these two, so they act on the same values.
_IN_A_ROW: tuple[Site, ...] = ("ffn_output", "ffn_branch")


class Effect(NamedTuple):
    """The share of non-zero values zeroed, the mean relative to the input, and the variance per unit of x²."""

    zeroed: float
    mean: float
    variance: float


def _chain(site: Site) -> tuple[Site, ...]:
    return _IN_A_ROW if site in _IN_A_ROW else (site,)


def theory(dropout: DropoutConfig, site: Site) -> Effect:
    """For the FFN's output and its branch, the effect of the two together."""
    keep = prod(1 - dropout.rates()[each] for each in _chain(site))
    return Effect(1 - keep, 1.0, (1 - keep) / keep)


class SiteCheck(NamedTuple):
    """Theory beside measurement, with some elements' input `x` and measured variance."""

    theory: Effect
    measured: Effect
    x: Array
    variance: Array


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
    watcher, moments, survivors = _Watcher(setup, site), None, 0
    for outputs in train_outputs(setup, prepare(setup), watcher, setup.run.runs):
        after = watcher.after.expand(len(outputs), *watcher.before.shape)
        moments = moments or Moments(watcher.before)
        moments.add(after)
        survivors += int(after.count_nonzero())
    assert moments is not None
    x, variance = moments.centre.cpu().double().flatten(), moments.variance.flatten()
    energy = x.square().sum()
    measured = Effect(
        zeroed=float(1 - survivors / (x.count_nonzero().double() * moments.count)),
        mean=float(1 + moments.drift.flatten() @ x / energy),
        variance=float(variance.sum() / energy),
    )
    shown = x.nonzero().flatten()
    shown = shown[:: max(1, len(shown) // _POINTS) | 1][:_POINTS]
    return SiteCheck(theory(setup.block.dropout, site), measured, array(x[shown]), array(variance[shown]))
