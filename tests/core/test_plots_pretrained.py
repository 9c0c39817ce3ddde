"""The charts of a model reading a text, against a forward pass by hand."""

import numpy as np
import pytest
import torch

from pyllm_core import plots
from pyllm_core.experiments import reading
from pyllm_core.experiments.reading_results import Ranked
from pyllm_core.plots.palette import COLOURS
from tests.core.by_hand import IDS, axis_titles, chances, close, layers_by_hand, model, named, rms

FLOAT16 = {"rtol": 2e-3, "atol": 1e-5}
"""The tolerance for hidden values, which a trace keeps in float16."""


def trace(seed=0):
    return reading.trace(model(seed), IDS)


def words(ids):
    return [f"word{int(token)}" for token in ids]


def has_rows(chart, labels, values, series=0, **tolerance):
    ticks, bars = chart["layout"]["yaxis"], chart["data"][series]
    assert ticks["ticktext"] == labels
    assert list(bars["y"]) == ticks["tickvals"]
    close(bars["x"], values, **tolerance)


def firing_by_hand(seed=0):
    return np.array([(layer.mlp_pre > 0).float().mean(-1).numpy() for layer in layers_by_hand(model(seed))])


def test_the_next_token():
    top = reading.predict(model(), trace()).top
    values, ids = chances(model(), layers_by_hand(model())[-1].resid_post).topk(10)
    chart = plots.pretrained.next_tokens(top, words(top.ids))
    has_rows(chart, words(ids), values)
    assert chart["data"][0]["text"] == [f"{value:.1%}" for value in values]


def test_how_the_prediction_forms():
    prediction, layers = reading.predict(model(), trace()), layers_by_hand(model())
    streams = [layers[0].resid_pre, *(layer.resid_post for layer in layers)]
    by_depth = torch.stack([chances(model(), stream) for stream in streams])
    ids = by_depth[-1].topk(4).indices
    chart = plots.pretrained.forming(prediction, words(prediction.top.ids))
    for token, series in zip(ids, named(chart, *words(ids)), strict=True):
        close(series["x"], [0, 1, 2, 3])
        close(series["y"], by_depth[:, token])


def test_neurons_that_fire():
    chart = plots.pretrained.firing(trace())
    assert axis_titles(chart) == ("Position", "Layer")
    close(chart["data"][0]["z"], firing_by_hand())


def test_each_branch_relative_to_the_stream():
    chart = plots.pretrained.branches(reading.by_layer(trace()), reading.by_layer(trace(seed=1)))
    sources = {
        "Attention": (0, "attn_out"),
        "FFN": (0, "mlp_out"),
        "Attention at random init": (1, "attn_out"),
        "FFN at random init": (1, "mlp_out"),
    }
    for series, (seed, branch) in zip(named(chart, *sources), sources.values(), strict=True):
        ratios = [rms(getattr(layer, branch), -1) / rms(layer.resid_pre, -1) for layer in layers_by_hand(model(seed))]
        close(series["x"], [0, 1, 2])
        close(series["y"], [each.median() for each in ratios])


def test_sparsity_by_layer():
    chart = plots.pretrained.sparsity("", reading.by_layer(trace()).firing, reading.by_layer(trace(seed=1)).firing)
    for seed, series in enumerate(named(chart, "Trained", "Random init")):
        close(series["y"], np.median(firing_by_hand(seed), 1))


def test_the_strongest_neurons_keep_their_signs():
    hidden = layers_by_hand(model())[1].mlp_hidden[2]
    neurons = hidden.abs().topk(10).indices.tolist()
    chart = plots.pretrained.strongest(reading.strongest(trace(), layer=1, position=2), chosen=neurons[3])
    has_rows(chart, list(map(str, neurons)), hidden[neurons], **FLOAT16)
    assert [row for row, colour in enumerate(chart["data"][0]["marker"]["color"]) if colour == COLOURS["ffn"]] == [3]


def test_ranked_bars_are_coloured_by_sign_and_their_labels_are_plain_text():
    chart = plots.pretrained.ranked("", "", Ranked((7, 2), np.array([-3.0, 1.5])), [" a", "<b>"])
    has_rows(chart, ["␣a", "&lt;b&gt;"], [-3, 1.5])
    assert chart["data"][0]["text"] == ["-3.00", "1.50"]
    assert chart["data"][0]["marker"]["color"] == [COLOURS["attention"], COLOURS["ffn"]]


@pytest.mark.parametrize(("side", "largest"), [(0, True), (1, False)])
def test_the_tokens_that_a_neuron_raises_and_lowers(side, largest):
    logits = model().lm_head.weight @ model().blocks[1].ffn.down.weight[:, 5]
    values, ids = (logits - logits.mean()).topk(10, largest=largest)
    tokens = reading.promoted(model(), layer=1, neuron=5)[side]
    has_rows(plots.pretrained.promoted("", tokens, words(tokens.ids)), words(ids), values)


def test_a_neuron_over_the_text():
    chart = plots.pretrained.activity(trace().hidden[1, :, 5], 5)
    assert chart["layout"]["title"]["text"] == "Neuron 5 over the text"
    close(chart["data"][0]["x"], range(len(IDS)))
    close(chart["data"][0]["y"], layers_by_hand(model())[1].mlp_hidden[:, 5], **FLOAT16)


def test_the_next_token_without_one_ffn():
    effect = reading.edited(model(), trace(), reading.Edit("ffn", layer=1))
    before, after = (chances(model(), layers_by_hand(model(), without)[-1].resid_post) for without in (None, 1))
    ids = list(dict.fromkeys(before.topk(5).indices.tolist() + after.topk(5).indices.tolist()))
    chart = plots.pretrained.effect(effect, words(effect.ids))
    named(chart, "Before the edit", "After the edit")
    has_rows(chart, words(ids), before[ids], series=0)
    has_rows(chart, words(ids), after[ids], series=1)
