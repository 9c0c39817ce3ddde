"""Every result gives a labelled DataFrame of the right values, and a plotly Figure."""

import pkgutil
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import torch
from plotly.graph_objects import Figure
from scipy.special import expit

from pyllm_core import experiments
from pyllm_core.experiments import mixing, reading, reading_results
from pyllm_core.experiments.infrastructure.experiment import Experiment
from pyllm_core.spec import VARIANTS
from pyllm_core.training import Results
from tests.core.by_hand import (
    IDS,
    STAGES,
    chances,
    close,
    contender,
    dropout_factors,
    forward,
    layers_by_hand,
    model,
    rms,
    sampled,
    stack_by_hand,
    timed,
    tiny,
    train_runs,
)

SETUP = tiny(dropout=0.25, runs=16)
CASES = {}
"""For each function, a case that returns its result, the labels of the frame's rows, and the columns' values."""


def case(function):
    CASES[function.__name__] = function
    return function


def profile(seen):
    sizes = {"hidden": seen.mlp_hidden, "attn_out": seen.attn_out, "mlp_out": seen.mlp_out, "output": seen.resid_post}
    return {"zeros": (seen.mlp_hidden == 0).float().mean()} | {name: rms(each) for name, each in sizes.items()}


@case
def block_stages():
    seen = [getattr(forward(SETUP), name).numpy() for name in STAGES.values()]
    columns = {name: [getattr(np, name)(x) for x in seen] for name in ("mean", "std", "min", "max")}
    columns |= {"rms": [np.sqrt(np.mean(x**2)) for x in seen], "non_finite": [0] * len(seen)}
    return experiments.block_stages(SETUP), {"stage": STAGES.values()}, columns


@case
def branches():
    seen = forward(SETUP)
    pairs = [(seen.resid_pre, seen.resid_mid), (seen.resid_mid, seen.resid_post), (seen.resid_pre, seen.resid_post)]
    columns = {
        "l1": [(a - b).abs().mean() for a, b in pairs],
        "cosine": [((a * b).sum(-1) / a.norm(dim=-1) / b.norm(dim=-1)).mean() for a, b in pairs],
    }
    return experiments.branches(SETUP), {"step": ["attention", "ffn", "block"]}, columns


@case
def attention_maps():
    rows = {"head": [1], "query": range(5), "key": range(5)}
    return experiments.attention_maps(SETUP, 1), rows, {"weight": forward(SETUP).attn_weights[0, 1].flatten()}


@case
def perturb():
    result = experiments.perturb(SETUP, 2)
    assert (list(np.flatnonzero(result.ffn.change)), list(np.flatnonzero(result.block.change))) == ([2], [2, 3, 4])
    return result, {"position": range(5)}, {"ffn": result.ffn.change, "block": result.block.change}


@case
def reordering():
    seen = forward(SETUP)
    turned = forward(SETUP, seen.resid_pre.flip(1)).attn_out
    distances = [rms(turned - seen.attn_out), rms(turned - seen.attn_out.flip(1))]
    return mixing.reordering(SETUP), {"distance": ["from_same", "from_reordered"]}, {"rms": distances}


@case
def first_overflow():
    setup = tiny(dtype="float16", init_scale=100)
    seen, stages = experiments.prepare(setup).trace(), ["attn_weights", *list(STAGES.values())[2:]]
    shares = [1 - seen[stage].isfinite().double().mean() for stage in stages]
    return experiments.first_overflow(setup), {"stage": stages}, {"non_finite": shares}


@case
def forward_time():
    return timed(attention=[2], ffn=[7]), {"step": ["attention", "ffn", "block"]}, {"seconds": [2, 7, 9]}


@case
def ffn_activity():
    rows = {"token": range(5), "neuron": range(12)}
    return experiments.ffn_activity(SETUP), rows, {"activity": forward(SETUP).mlp_hidden[0].flatten()}


@case
def sparsity():
    setup, biases = tiny(ffn="relu", tokens=16), np.linspace(-4, 2, 25)
    pre = forward(setup, sampled(setup, 1024)).mlp_pre.flatten(0, 1).numpy() + biases[:, None, None]
    columns = {"zeros": (pre <= 0).mean((1, 2)), "near_zero": (pre < 0.01).mean((1, 2))}
    return experiments.sparsity(setup), {"bias": biases}, columns | {"dead": (pre <= 0).all(1).mean(1)}


@case
def linearity():
    setup = tiny(ffn="gelu", tokens=16)
    result, unseen = experiments.linearity(setup), forward(setup, sampled(setup, 2048 + 32)[-2:]).mlp_out
    return result, {"value": range(32 * 8)}, {"fitted": result.fitted, "actual": unseen.flatten(0, 1).T.flatten()}


@case
def routing():
    """With as many experts as a token uses, each takes every token."""
    return experiments.routing(tiny(experts=3, top_k=3)), {"expert": range(3)}, {"load": [1, 1, 1]}


@case
def dropout_variance():
    variance = train_runs(SETUP, 16, 0.25).var(0)[0].flatten()
    return experiments.dropout_variance(SETUP), {"token": range(5), "feature": range(8)}, {"variance": variance}


@case
def convergence():
    offsets, counts = train_runs(SETUP, 4, 0.25) - forward(SETUP).resid_post, [1, 2, 3, 4]
    columns = {
        "distance": [rms(offsets[:n].mean(0)) for n in counts],
        "noise": [rms(offsets.std(0)) / n**0.5 for n in counts],
    }
    return experiments.convergence(SETUP.replace(runs=4)), {"runs": counts}, columns


@case
def rate_sweep():
    rates = np.arange(10) / 10
    variances = [train_runs(SETUP, 16, p).var(0).mean() for p in rates]
    return experiments.rate_sweep(SETUP.replace(dropout=0.5)), {"rate": rates}, {"variance": variances}


@case
def site_check():
    x, factors = forward(SETUP).mlp_out, dropout_factors(SETUP, "ffn_branch", 16, 0.25)
    weights = x.square() / x.square().sum()
    measured = [(factors == 0).float().mean(), (factors.mean(0) * weights).sum(), (factors.var(0) * weights).sum()]
    rows, columns = {"quantity": ["zeroed", "mean", "variance"]}, {"theory": [0.25, 1, 1 / 3], "measured": measured}
    return experiments.site_check(SETUP, "ffn_branch"), rows, columns


@case
def contrast():
    other = tiny(ffn="relu")
    a, b = profile(forward(SETUP)), profile(forward(other))
    return experiments.contrast(SETUP, other.block), {"design": "AB"}, {name: [a[name], b[name]] for name in a}


@case
def variant_profiles():
    """All variants share one attention, and only those built on ReLU give exact zeros."""
    result = experiments.variant_profiles(SETUP)
    assert {name for name, each in result.items() if each.zeros} == {"relu", "relu2", "reglu"}
    columns = {"attn_out": [rms(forward(SETUP).attn_out)] * len(VARIANTS)}
    return result, {"variant": VARIANTS}, columns | {"mlp_out": [result[name].mlp_out for name in VARIANTS]}


@case
def through_depth():
    sizes = stack_by_hand(SETUP, 3)
    return experiments.through_depth(SETUP, 3), {"block": [1, 2, 3]}, sizes | {"stream": sizes["stream"][1:]}


@case
def curve():
    x = np.linspace(-4, 4, 201)
    return experiments.curve("sigmoid"), {"x": x}, {"value": expit(x), "slope": expit(x) * expit(-x)}


@case
def gate_map():
    steps = np.linspace(-4, 4, 65)
    products = np.outer(steps, expit(steps)).ravel()
    return experiments.gate_map("sigmoid"), {"value": steps, "gate": steps}, {"product": products}


@case
def trace():
    layers = layers_by_hand(model())
    columns = {
        name: torch.cat([rms(getattr(layer, name), -1) for layer in layers])
        for name in ("resid_pre", "attn_out", "mlp_out")
    }
    columns["firing"] = torch.cat([(layer.mlp_pre > 0).float().mean(-1) for layer in layers])
    return reading.trace(model(), IDS), {"layer": range(3), "token": range(5)}, columns


@case
def by_layer():
    columns = {"attention": [], "ffn": [], "firing": [], "busy": []}
    for layer in layers_by_hand(model()):
        energy = layer.mlp_hidden.square().sort(descending=True).values.cumsum(-1)
        needed = (energy < 0.9 * energy[:, -1:]).sum(-1) + 1
        columns["attention"].append((rms(layer.attn_out, -1) / rms(layer.resid_pre, -1)).median())
        columns["ffn"].append((rms(layer.mlp_out, -1) / rms(layer.resid_pre, -1)).median())
        columns["firing"].append((layer.mlp_pre > 0).float().mean(-1).median())
        columns["busy"].append(needed.median() / 12)
    return reading.by_layer(reading.trace(model(), IDS)), {"layer": range(3)}, columns


@case
def predict():
    layers = layers_by_hand(model())
    streams = [layers[0].resid_pre, *(layer.resid_post for layer in layers)]
    values, ids = torch.stack([chances(model(), stream) for stream in streams]).max(-1)
    columns = {"guess": ids, "probability": values}
    return reading.predict(model(), reading.trace(model(), IDS)), {"blocks": range(4)}, columns


@case
def strongest():
    hidden = layers_by_hand(model())[1].mlp_hidden[-1]
    ids = hidden.abs().topk(10).indices
    result = reading.strongest(reading.trace(model(), IDS), layer=1)
    return result, {"id": ids.tolist()}, {"label": ids, "value": hidden[ids]}


@case
def edited():
    before, after = (chances(model(), layers_by_hand(model(), without)[-1].resid_post) for without in (None, 1))
    result = reading.edited(model(), reading.trace(model(), IDS), reading.Edit("ffn", layer=1))
    ids = list(result.ids)
    return result, {"id": ids}, {"label": ids, "before": before[ids], "after": after[ids]}


@case
def race():
    standings = {
        "a": contender([[9, 8, 7], [6, 5, 4], [3, 2, 1]]),
        "b": contender([[9, 9, 9], [7, 7, 7], [5, 5, np.nan]], diverged=(None, None, 15)),
    }
    losses = np.array([9, 6, 3, 8, 5, 2, 7, 4, 1, 9, 7, 5, 9, 7, 5, 9, 7, np.nan])
    rows = {"contender": "ab", "seed": range(3), "step": [0, 10, 20]}
    columns = {"held_out": losses, "train": losses - 1, "diverged_at": [np.nan] * 15 + [15] * 3}
    return Results(standings, "CPU"), rows, columns


def test_every_experiment_has_a_case():
    modules = [
        import_module(each.name) for each in pkgutil.walk_packages(experiments.__path__, f"{experiments.__name__}.")
    ]
    found = {name for module in modules for name, value in vars(module).items() if isinstance(value, Experiment)}
    assert "block_stages" in found
    assert found <= CASES.keys()


def test_every_result_of_reading_has_a_case():
    kinds = {value for value in vars(reading_results).values() if hasattr(value, "to_frame")}
    assert kinds == {type(each()[0]) for each in (trace, by_layer, predict, strongest, edited)}


@pytest.mark.parametrize("name", CASES)
def test_a_result_as_a_frame_and_as_a_figure(name):
    result, rows, columns = CASES[name]()

    frame = result.to_frame()
    assert isinstance(frame, pd.DataFrame)
    assert frame.index.names == list(rows)
    labels = pd.MultiIndex.from_product([list(level) for level in rows.values()], names=list(rows))
    pd.testing.assert_frame_equal(frame.index.to_frame(index=False), labels.to_frame(index=False), check_dtype=False)
    for column, values in columns.items():
        # The tolerance allows for a trace's hidden values, which are in float16.
        close(frame[column].to_numpy(float), [float(value) for value in values], rtol=1e-3)

    figure = result.plot()
    assert isinstance(figure, Figure)
    assert figure.layout.title.text
    assert figure.data
    for series in figure.data:
        if "z" in series:
            assert isinstance(series.z, np.ndarray) and series.z.ndim == 2 and np.isfinite(series.z).all()
        else:
            assert isinstance(series.x, np.ndarray) and np.isfinite(series.x).any()
            assert len(series.x) == len(series.y)


def test_tokens_take_the_labels_that_are_given():
    result = reading.predict(model(), reading.trace(model(), IDS))
    label = "word{}".format
    assert list(result.to_frame(label)["guess"]) == list(map(label, result.best.ids))
    assert list(result.plot(label).layout.yaxis.ticktext) == list(map(label, result.top.ids))
