"""What does dropout do to the block's output?"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.probes import Eval
from pyllm_core.experiments.infrastructure.progress import part_of_work
from pyllm_core.experiments.infrastructure.runs import Masks, Moments, train_outputs
from pyllm_core.experiments.infrastructure.subject import Subject, prepare
from pyllm_core.experiments.infrastructure.summaries import MAP_ROWS, Array, Histogram, array, corner, histograms
from pyllm_core.frames import frame, frame_of_grid
from pyllm_core.spec import Cost, Setup, estimate

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

RUNS_SHOWN, FEATURES_SHOWN = 50, 16
SWEEP_RUNS = 16
_SWEEP_RATES = [k / 10 for k in range(10)]


def runs_cost(setup: Setup, *_: object) -> Cost:
    return estimate(setup, setup.run.runs + 2)


def _eval_output(subject: Subject) -> Tensor:
    output: Tensor = subject.block(subject.x, subject.mask, probe=Eval())
    return output


class Variance(NamedTuple):
    """The output's variance across runs.

    `train` and `eval` are its means over all elements. `train_values` and `eval_values` are the first few features of
    the first token, in the first few runs.
    """

    train: float
    eval: float
    eval_rms: float
    by_element: Array
    by_token: Array
    stds: Histogram
    train_values: Array
    eval_values: Array

    def to_frame(self) -> "DataFrame":
        """Return the variance of each output element of the first sequence."""
        return frame_of_grid(self.by_element, ("token", "feature"), "variance")

    def plot(self) -> "Figure":
        return plots.as_figure(plots.dropout.spread(self))


@experiment(runs_cost)
def dropout_variance(setup: Setup) -> Variance:
    """Measure the output's variance over the setup's runs in training mode, and over two runs in eval mode."""
    subject = prepare(setup)
    reference = _eval_output(subject)
    train, at_rest, shown = Moments(reference), Moments(reference), []
    at_rest.add(torch.stack((reference, _eval_output(subject))))
    for outputs in train_outputs(setup, subject, Masks(setup.run.seed, setup.block.dropout.rates()), setup.run.runs):
        if train.count < RUNS_SHOWN:
            shown.append(outputs[: RUNS_SHOWN - train.count, 0, 0, :FEATURES_SHOWN].clone())
        train.add(outputs)
    variance = train.variance
    return Variance(
        train=float(variance.mean()),
        eval=float(at_rest.variance.mean()),
        eval_rms=float(train.centre.square().mean().sqrt()),
        by_element=corner(variance[0]),
        by_token=array(variance[0, :MAP_ROWS].mean(-1)),
        stds=histograms(variance.sqrt(), trim=setup.trained)[0],
        train_values=array(torch.cat(shown)),
        eval_values=array(reference[0, 0, :FEATURES_SHOWN]),
    )


class Convergence(NamedTuple):
    """The RMS distance from the mean of the first n runs to the eval output, and what noise alone would give."""

    runs: Array
    distance: Array
    noise: Array

    def to_frame(self) -> "DataFrame":
        """Return both distances after each number of runs."""
        return frame({"runs": self.runs.astype(int)}, distance=self.distance, noise=self.noise)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.dropout.convergence(self))


@experiment(runs_cost)
def convergence(setup: Setup) -> Convergence:
    """Follow the mean of the training-mode runs as it approaches the eval output."""
    subject = prepare(setup)
    marks = np.unique(np.geomspace(1, setup.run.runs, 40).round().astype(int)).tolist()
    moments, distances = Moments(_eval_output(subject)), []
    for outputs in train_outputs(setup, subject, Masks(setup.run.seed, setup.block.dropout.rates()), setup.run.runs):
        cuts = [mark - moments.count for mark in marks if 0 < mark - moments.count < len(outputs)]
        for piece in outputs.tensor_split(cuts):
            moments.add(piece)
            if moments.count in marks:
                distances.append(moments.drift.square().mean().sqrt())
    n = torch.tensor(marks)
    return Convergence(array(n), array(torch.stack(distances)), array((moments.variance.mean() / n).sqrt()))


class Sweep(NamedTuple):
    """Mean output variance at each shared rate; `chosen` indexes the setup's own."""

    rates: Array
    variance: Array
    chosen: int
    runs: int

    def to_frame(self) -> "DataFrame":
        """Return the variance at each rate."""
        return frame({"rate": self.rates}, variance=self.variance)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.dropout.sweep(self))


@experiment(lambda setup: estimate(setup, (len(_SWEEP_RATES) + 1) * min(setup.run.runs, SWEEP_RUNS)))
def rate_sweep(setup: Setup) -> Sweep:
    """Measure the variance at each rate from 0 to 0.9. It settles quickly, so each gets at most `SWEEP_RUNS` runs."""
    subject, dropout, runs = prepare(setup), setup.block.dropout, min(setup.run.runs, SWEEP_RUNS)
    reference, rates, variances = _eval_output(subject), sorted({*_SWEEP_RATES, dropout.rate}), []
    for index, rate in enumerate(rates):
        moments, masks = Moments(reference), Masks(setup.run.seed, dropout.replace(dropout=rate).rates())
        with part_of_work(index, len(rates)):
            for outputs in train_outputs(setup, subject, masks, runs):
                moments.add(outputs)
        variances.append(moments.variance.mean())
    return Sweep(array(torch.tensor(rates)), array(torch.stack(variances)), rates.index(dropout.rate), runs)
