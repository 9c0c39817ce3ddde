"""The charts of dropout, against runs by hand with the same masks."""

import numpy as np
import pytest

from pyllm_core import experiments, plots
from tests.core.by_hand import (
    axis_titles,
    close,
    dropout_factors,
    forward,
    has_histograms,
    named,
    rms,
    tiny,
    train_runs,
)

P, RUNS = 0.25, 20
SETUP = tiny(dropout=P, runs=RUNS)


@pytest.fixture(scope="module")
def runs():
    """The outputs, of shape (run, sequence, token, feature)."""
    return train_runs(SETUP, RUNS, P)


@pytest.fixture(scope="module")
def result():
    return experiments.dropout_variance(SETUP)


def test_a_dash_is_one_run_less_the_eval_output(result, runs):
    dashes, level = named(plots.dropout.spread(result), "Train: one dash a run", "Eval: every run")
    # A dash is three points: its left end, its right end and a gap.
    x, y = dashes["x"].reshape(RUNS, 8, 3), dashes["y"].reshape(RUNS, 8, 3)
    close(x[..., :2].mean(-1), np.tile(np.arange(8), (RUNS, 1)))
    assert np.isnan(x[..., 2]).all()
    for end in (0, 1):
        close(y[..., end], (runs - forward(SETUP).resid_post)[:, 0, 0])
    close(level["y"], [0, 0])


def test_variance_by_element(result, runs):
    chart = plots.dropout.by_element(result)
    assert axis_titles(chart) == ("Feature", "Token")
    close(chart["data"][0]["z"], runs.var(0)[0])


def test_variance_by_token(result, runs):
    (bars,) = plots.dropout.by_token(result)["data"]
    close(bars["x"], range(5))
    close(bars["y"], runs.var(0)[0].mean(-1))


def test_spread_of_all_elements(result, runs):
    has_histograms(plots.dropout.stds(result), {"Std": runs.std(0)})


def test_the_mean_of_the_first_n_runs(runs):
    chart = plots.dropout.convergence(experiments.convergence(SETUP))
    measured, noise = named(chart, "Measured", "Noise alone: std / √n")
    counts, in_eval = measured["x"].astype(int), forward(SETUP).resid_post
    assert (counts[0], counts[-1]) == (1, RUNS)
    close(measured["y"], [rms(runs[:n].mean(0) - in_eval) for n in counts])
    close(noise["x"], counts)
    close(noise["y"], float(rms(runs.std(0))) / np.sqrt(counts))


def test_variance_against_the_rate():
    rates = [0, 0.1, 0.2, P, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    variances = [float(train_runs(SETUP, 16, p).var(0).mean()) for p in rates]
    line, here = plots.dropout.sweep(experiments.rate_sweep(SETUP))["data"]
    close([line["x"], line["y"]], [rates, variances])
    close([here["x"], here["y"]], [[P], [variances[3]]])
    assert (line["name"], here["name"]) == ("Measured", f"Your setting: {variances[3]:#.3g}")


def test_variance_at_one_site_beside_the_theory():
    chart = plots.dropout.site(experiments.site_check(SETUP, "ffn_branch"))
    dots, theory = named(chart, "Measured: one dot an element", "Theory")
    x = forward(SETUP).mlp_out
    close(dots["x"], x.flatten())
    close(dots["y"], (x * dropout_factors(SETUP, "ffn_branch", RUNS, P)).var(0).flatten())
    close(theory["x"][[0, -1]], [x.min(), x.max()])
    close(theory["y"], theory["x"] ** 2 * P / (1 - P))
