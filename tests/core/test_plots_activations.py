"""The charts of activations and of the FFN, against closed forms and a forward pass by hand."""

import numpy as np
import pytest
import torch
from scipy.special import expit
from scipy.stats import norm as normal

from pyllm_core import experiments, plots
from tests.core.by_hand import (
    attention_by_hand,
    axis_titles,
    close,
    forward,
    has_histograms,
    named,
    norm,
    sampled,
    tiny,
)

X = np.linspace(-4, 4, 201)
VALUES = {"GELU": X * normal.cdf(X), "ReLU": np.maximum(X, 0), "SiLU": X * expit(X)}
SLOPES = {"GELU": normal.cdf(X) + X * normal.pdf(X), "ReLU": 1.0 * (X > 1e-9), "SiLU": expit(X) * (1 + X * expit(-X))}


@pytest.mark.parametrize(
    ("slopes", "title", "y", "expected"),
    [(False, "Activation function", "f(x)", VALUES), (True, "Derivative", "f′(x)", SLOPES)],
)
def test_functions_and_their_derivatives(slopes, title, y, expected):
    chart = plots.activations.curves([experiments.curve(name) for name in ("gelu", "relu", "silu")], slopes)
    assert (chart["layout"]["title"]["text"], *axis_titles(chart)) == (title, "x", y)
    for series in named(chart, *expected):
        close(series["x"], X)
        close(series["y"], expected[series["name"]])


@pytest.mark.parametrize("ffn", ["gelu", "swiglu"])
def test_values_before_and_after_the_activation(ffn):
    seen = forward(tiny(ffn=ffn), bias=0.5)
    chart = plots.activations.before_and_after(experiments.ffn_activity(tiny(ffn=ffn), 0.5))
    has_histograms(chart, {"Before the activation": seen.mlp_pre, "After it": seen.mlp_act})


def test_what_the_gate_lets_through():
    seen = forward(tiny())
    chart = plots.activations.value_and_product(experiments.ffn_activity(tiny()))
    has_histograms(chart, {"Value, up(x)": seen.mlp_value, "Gate × value": seen.mlp_act * seen.mlp_value})


def test_the_gate_map_has_the_gate_across_and_the_value_up():
    chart = plots.activations.gate(experiments.gate_map("silu"))
    (contours,) = chart["data"]
    g, v = np.meshgrid(contours["x"], contours["y"])
    assert axis_titles(chart) == ("Gate input g", "Value v")
    close(contours["x"], np.linspace(-4, 4, 65))
    close(contours["z"], g * expit(g) * v)


def test_the_gate_sets_the_slope():
    chart = plots.activations.gate_slices(experiments.gate_map("silu"))
    names = "g = -2: × -0.24", "g = -1: × -0.27", "g = 0: × 0.00", "g = 1: × 0.73", "g = 2: × 1.76"
    for g, series in zip(range(-2, 3), named(chart, *names), strict=True):
        close(series["y"], g * expit(g) * series["x"])


def test_token_by_neuron():
    chart = plots.activations.neurons(experiments.ffn_activity(tiny()))
    assert axis_titles(chart) == ("Neuron", "Token")
    close(chart["data"][0]["z"], forward(tiny()).mlp_hidden[0])


def test_zeros_against_dead_units():
    setup = tiny(ffn="relu", tokens=16)
    chart = plots.activations.sparsity(experiments.sparsity(setup, -1.6))
    zeros, dead, near, here = named(chart, "Zero values", "Dead units", "Within 0.01 of zero", "Your setting")
    biases = np.sort([*np.linspace(-4, 2, 25), -1.6])
    pre = forward(setup, sampled(setup, 1024)).mlp_pre.flatten(0, 1).numpy()
    hidden = np.maximum(pre + biases[:, None, None], 0)  # (bias, token, unit)
    expected = (hidden == 0).mean((1, 2)), (hidden == 0).all(1).mean(1), (hidden < 0.01).mean((1, 2))
    for series, shares in zip((zeros, dead, near), expected, strict=True):
        close(series["x"], biases)
        close(series["y"], shares, atol=2e-4)
    close(here["x"], [-1.6, -1.6])
    close(here["y"], [shares[biases == -1.6].item() for shares in expected[:2]], atol=2e-4)


def test_the_ffn_against_least_squares():
    setup = tiny(ffn="gelu", tokens=16)
    chart = plots.activations.linearity(experiments.linearity(setup))
    dots, diagonal = named(chart, "One output value", "A perfectly linear FFN")
    # The first 2,048 tokens are fitted, and the next 32 are shown.
    seen = forward(setup, sampled(setup, 2048 + 32))
    x, y = seen.mlp_in.flatten(0, 1).numpy(), seen.mlp_out.flatten(0, 1).numpy()
    x = np.column_stack((x, np.ones(len(x))))
    affine = np.linalg.lstsq(x[:2048], y[:2048])[0]
    assert axis_titles(chart) == ("Best affine map's output", "The FFN's output")
    close(dots["x"], (x[2048:] @ affine).T.ravel())
    close(dots["y"], y[2048:].T.ravel())
    close([diagonal["x"], diagonal["y"]], [[y[2048:].min(), y[2048:].max()]] * 2)


@torch.no_grad()
def expert_weights(setup, x):
    """Each token's weight for each expert: a softmax over its best two, and 0 for the others."""
    block = experiments.prepare(setup).block
    logits = norm(x + attention_by_hand(block.attn, norm(x))[1]) @ block.ffn.router.weight.T
    second_best = logits.sort().values[..., -2:-1]
    return logits.masked_fill(logits < second_best, -torch.inf).softmax(-1)


def test_where_each_token_goes():
    setup = tiny(experts=4, tokens=16)
    chart = plots.activations.routes(experiments.routing(setup))
    assert axis_titles(chart) == ("Expert", "Token")
    close(chart["data"][0]["z"], expert_weights(setup, experiments.prepare(setup).x)[0])


def test_expert_load():
    setup = tiny(experts=4, tokens=16)
    measured, even = named(plots.activations.load(experiments.routing(setup)), "Measured", "An even load")
    close(measured["x"], [0, 1, 2, 3])
    close(measured["y"], (expert_weights(setup, sampled(setup, 1024)) > 0).float().mean((0, 1)))
    close(even["y"], [2 / 4, 2 / 4])
