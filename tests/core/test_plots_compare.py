"""The charts of designs side by side."""

import pytest

from pyllm_core import experiments, plots
from pyllm_core.spec import VARIANTS, block_parts, by_component
from tests.core.by_hand import close, forward, has_histograms, named, rms, timed, tiny


@pytest.mark.parametrize(("whole_model", "scope"), [(False, "one block"), (True, "the whole model")])
def test_parameters_of_two_designs(whole_model, scope):
    counts = [by_component(block_parts(setup.block)) for setup in (tiny(), tiny(n_embed=16))]
    chart = plots.compare.sizes(["A", "B"], counts, whole_model)
    expected = {"Attention": [4 * 8 * 8, 4 * 16 * 16], "FFN": [3 * 8 * 12, 3 * 16 * 12], "Norms": [2 * 8, 2 * 16]}
    assert chart["layout"]["title"]["text"] == f"Parameters in {scope}"
    for series in named(chart, *expected):
        assert series["y"] == ["A", "B"]
        close(series["x"] * 1e6, expected[series["name"]])


@pytest.mark.parametrize(("field", "tensor"), [("hidden", "mlp_hidden"), ("output", "resid_post")])
def test_signals_of_two_designs(field, tensor):
    a, b = tiny(), tiny(ffn="gelu")
    chart = plots.compare.overlaid("", getattr(experiments.contrast(a, b.block), field), ["A", "B"])
    has_histograms(chart, {"A": getattr(forward(a), tensor), "B": getattr(forward(b), tensor)})


def test_times_of_two_designs():
    results = [timed(attention=[0.002], ffn=[0.007]), timed(attention=[0.005], ffn=[0.003])]
    attention, ffn = named(plots.compare.times(results, ["A", "B"]), "Attention", "FFN")
    assert attention["y"] == ffn["y"] == ["A", "B"]
    close(attention["x"], [2, 5])
    close(ffn["x"], [7, 3])


def test_what_each_variant_adds_at_the_same_budget():
    (bars,) = plots.compare.ffn_outputs(experiments.variant_profiles(tiny(ffn_bias=False)))["data"]
    assert bars["y"] == [variant.label for variant in VARIANTS.values()]
    # Three matrices of width 12 hold as many weights as two of width 18.
    for label, hidden in (("SwiGLU", 12), ("GELU", 18), ("ReLU", 18)):
        seen = forward(tiny(ffn=label.lower(), hidden=hidden, ffn_bias=False))
        close(bars["x"][bars["y"].index(label)], rms(seen.mlp_out))
