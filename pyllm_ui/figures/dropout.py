"""Charts of repeated runs under dropout."""

import numpy as np

from pyllm_core.experiments.dropout import Convergence, Sweep, Variance
from pyllm_core.experiments.sites import SiteCheck
from pyllm_ui import charts
from pyllm_ui.charts import Figure, axis, index_axis
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS, faded

_DROPOUT, _GREY = COLOURS["dropout"], COLOURS["stream"]


def spread(result: Variance) -> Figure:
    """Each run's distance from the eval output; on the output's own scale the runs would be one dot."""
    features = len(result.eval_values)
    with np.errstate(invalid="ignore"):
        offsets = result.train_values - result.eval_values
    # Dashes are one path with gaps, which the browser paints several times faster than as many markers.
    x, y = np.broadcast_arrays(np.arange(features)[:, None] + [-0.32, 0.32, np.nan], offsets[..., None])
    traces = [
        charts.line(x.ravel(), y.ravel(), _("Train: one dash a run"), _DROPOUT, width=1.2, hoverinfo="y"),
        charts.line([-0.5, features - 0.5], [0, 0], _("Eval: every run"), _GREY),
    ]
    return charts.figure(
        _("The runs, at the first token"), traces, index_axis(_("Feature"), features), _("Output less the eval output")
    )


def by_element(result: Variance) -> Figure:
    tokens, features = result.by_element.shape
    trace = charts.heatmap(result.by_element, _("Variance"), _DROPOUT, top=charts.ceiling(result.by_element))
    return charts.figure(
        _("Variance by element"), [trace], index_axis(_("Feature"), features), index_axis(_("Token"), tokens, down=True)
    )


def by_token(result: Variance) -> Figure:
    count = len(result.by_token)
    trace = charts.bars(np.arange(count), result.by_token, _("Variance"), _DROPOUT)
    return charts.figure(
        _("Variance by token"), [trace], index_axis(_("Token"), count), axis(_("Mean variance"), rangemode="tozero")
    )


def stds(result: Variance) -> Figure:
    return charts.distribution(_("Spread of all elements"), _("Std across runs"), (result.stds, _("Std"), _DROPOUT))


def convergence(result: Convergence) -> Figure:
    traces = [
        charts.line(result.runs, result.distance, _("Measured"), _DROPOUT, mode="lines+markers"),
        charts.line(result.runs, result.noise, _("Noise alone: std / √n"), _GREY, "dash"),
    ]
    y = charts.log_axis(_("RMS distance from the eval output"), result.distance)
    return charts.figure(_("The mean of the first n runs"), traces, charts.log_axis(_("Runs n"), result.runs), y)


def sweep(result: Sweep) -> Figure:
    rate, variance = float(result.rates[result.chosen]), float(result.variance[result.chosen])
    traces = [
        charts.line(result.rates, result.variance, _("Measured"), _DROPOUT, mode="lines+markers"),
        charts.you_are_here(rate, variance, number(variance), _GREY),
    ]
    return charts.figure(
        _("Output variance against p"), traces, _("Dropout rate p"), axis(_("Mean variance"), rangemode="tozero")
    )


def site(result: SiteCheck) -> Figure:
    seen = result.x[np.isfinite(result.x)]
    x = np.linspace(seen.min(initial=0), seen.max(initial=0), 81)
    traces = [
        charts.points(result.x, result.variance, _("Measured: one dot an element"), faded(_DROPOUT, 0.55)),
        charts.line(x, result.theory.variance * x**2, _("Theory"), _GREY),
    ]
    return charts.figure(_("Variance grows with x²"), traces, _("Value x before dropout"), _("Variance across runs"))
