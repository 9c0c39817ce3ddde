"""The charts of a whole model's size, against closed forms."""

import numpy as np
import pytest

from pyllm_core import plots
from pyllm_core.spec import ModelConfig, model_parts
from pyllm_core.spec.sizing import inference_memory, training_memory
from tests.core.by_hand import axis_titles, close, named

D, HIDDEN, LAYERS, VOCAB = 64, 96, 3, 500
MODEL = ModelConfig.of(n_embed=D, hidden=HIDDEN, layers=LAYERS, vocab=VOCAB, positions=0, tied=False)
ATTENTION, FFN, NORMS, EMBEDDING = LAYERS * 4 * D * D, LAYERS * 3 * D * HIDDEN, (2 * LAYERS + 1) * D, VOCAB * D


def has_stacks(chart, rows, expected, unit):
    for series in named(chart, *expected):
        assert series["y"] == rows
        close(series["x"] * unit, expected[series["name"]])


@pytest.mark.parametrize(("unit", "word"), [(10**6, "millions"), (10**9, "billions")])
def test_components_in_a_fitting_unit(unit, word):
    chart = plots.sizing.components("", {"A": {"ffn": 2 * unit, "attention": unit}, "B": {"ffn": 5 * unit}})
    assert axis_titles(chart)[0] == f"Parameters, in {word}"
    has_stacks(chart, ["A", "B"], {"Attention": [1, 0], "FFN": [2, 5]}, 1)


def test_a_token_uses_two_of_eight_experts():
    routers = LAYERS * 8 * D
    expected = {
        "Token embedding": [EMBEDDING, EMBEDDING],
        "Attention": [ATTENTION, ATTENTION],
        "FFN": [8 * FFN + routers, 2 * FFN + routers],
        "Norms": [NORMS, NORMS],
        "Output head": [EMBEDDING, EMBEDDING],
    }
    has_stacks(plots.sizing.totals(model_parts(MODEL.replace(experts=8))), ["Total", "Active"], expected, 1e6)


def test_where_the_flops_go():
    chart = plots.sizing.flops_by_context(MODEL, 300)
    contexts = np.sort([300, *2 ** np.arange(7, 18)])
    per_token = {
        "Attention's matrices": 2 * ATTENTION,
        "Scores and mixing": LAYERS * 4 * D * contexts,
        "FFN": 2 * FFN,
        "Output head": 2 * EMBEDDING,
    }
    for series in named(chart, *per_token):
        close(series["x"], contexts)
        close(series["y"], per_token[series["name"]] / sum(per_token.values()))
    assert chart["layout"]["shapes"][0]["x0"] == 300


def test_memory_in_gib():
    chart = plots.sizing.memory({"Run": inference_memory(MODEL, 100), "Train": training_memory(MODEL, 100)}, card=24)
    count = ATTENTION + FFN + NORMS + 2 * EMBEDDING
    in_bytes = {
        "Weights": [2 * count, 2 * count],
        "KV cache": [LAYERS * 100 * 2 * D * 2, 0],
        "Gradients": [0, 2 * count],
        "AdamW state": [0, 12 * count],
        "Activations (estimate)": [0, LAYERS * 100 * (8 * D + 4 * HIDDEN) * 2],
        "Logits (estimate)": [0, 100 * VOCAB * 4],
    }
    has_stacks(chart, ["Run", "Train"], in_bytes, 1024**3)
    assert chart["layout"]["shapes"][0]["x0"] == 24
