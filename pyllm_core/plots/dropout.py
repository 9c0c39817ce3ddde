"""Charts of repeated runs under dropout."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis, index_axis
from pyllm_core.plots.palette import COLOURS, faded
from pyllm_core.text.formats import number
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.dropout import Convergence, Sweep, Variance
    from pyllm_core.experiments.sites import SiteCheck

_DROPOUT, _GREY = COLOURS["dropout"], COLOURS["stream"]


def spread(result: Variance) -> Chart:
    """Draw each run's difference from the eval output. On the output's own scale, all runs would be one dot."""
    features = len(result.eval_values)
    with np.errstate(invalid="ignore"):
        offsets = result.train_values - result.eval_values
    # Dashes are one path with gaps, which the browser paints several times faster than as many markers.
    ends = np.add.outer(np.arange(features), [-0.32, 0.32, np.nan], dtype=np.float32)
    x, y = np.broadcast_arrays(ends, offsets[..., None])
    traces = [
        elements.line(x.ravel(), y.ravel(), _("Train: one dash a run"), _DROPOUT, width=1.2, hoverinfo="y"),
        elements.line([-0.5, features - 0.5], [0, 0], _("Eval: every run"), _GREY),
    ]
    return elements.chart(
        _("The runs, at the first token"), traces, index_axis(_("Feature"), features), _("Output less the eval output")
    )


def by_element(result: Variance) -> Chart:
    tokens, features = result.by_element.shape
    trace = elements.heatmap(result.by_element, _("Variance"), _DROPOUT, top=elements.ceiling(result.by_element))
    return elements.chart(
        _("Variance by element"), [trace], index_axis(_("Feature"), features), index_axis(_("Token"), tokens, down=True)
    )


def by_token(result: Variance) -> Chart:
    count = len(result.by_token)
    trace = elements.bars(np.arange(count), result.by_token, _("Variance"), _DROPOUT)
    return elements.chart(
        _("Variance by token"), [trace], index_axis(_("Token"), count), axis(_("Mean variance"), rangemode="tozero")
    )


def stds(result: Variance) -> Chart:
    return elements.distribution(_("Spread of all elements"), _("Std across runs"), (result.stds, _("Std"), _DROPOUT))


def convergence(result: Convergence) -> Chart:
    traces = [
        elements.line(result.runs, result.distance, _("Measured"), _DROPOUT, mode="lines+markers"),
        elements.line(result.runs, result.noise, _("Noise alone: std / √n"), _GREY, "dash"),
    ]
    y = elements.log_axis(_("RMS distance from the eval output"), result.distance)
    return elements.chart(_("The mean of the first n runs"), traces, elements.log_axis(_("Runs n"), result.runs), y)


def sweep(result: Sweep) -> Chart:
    rate, variance = float(result.rates[result.chosen]), float(result.variance[result.chosen])
    traces = [
        elements.line(result.rates, result.variance, _("Measured"), _DROPOUT, mode="lines+markers"),
        elements.you_are_here(rate, variance, number(variance), _GREY),
    ]
    return elements.chart(
        _("Output variance against p"), traces, _("Dropout rate p"), axis(_("Mean variance"), rangemode="tozero")
    )


def site(result: SiteCheck) -> Chart:
    seen = result.x[np.isfinite(result.x)]
    x = np.linspace(seen.min(initial=0), seen.max(initial=0), 81)
    traces = [
        elements.points(result.x, result.variance, _("Measured: one dot an element"), faded(_DROPOUT, 0.55)),
        elements.line(x, result.theory.variance * x**2, _("Theory"), _GREY),
    ]
    return elements.chart(_("Variance grows with x²"), traces, _("Value x before dropout"), _("Variance across runs"))
