"""The charts of the block, against a forward pass by hand."""

import numpy as np
import pytest
import torch

from pyllm_core import experiments, plots
from pyllm_core.experiments import mixing
from pyllm_core.nn.runtime.streams import Stream
from tests.core.by_hand import (
    STAGES,
    axis_titles,
    close,
    ffn_by_hand,
    forward,
    has_bars,
    has_histograms,
    named,
    rms,
    timed,
    tiny,
)


def test_size_of_the_signal():
    seen = vars(forward(tiny()))
    chart = plots.block.rms_by_stage(experiments.block_stages(tiny()))
    has_bars(chart, {label: rms(seen[name]) for label, name in STAGES.items()})
    close([float(text) for text in chart["data"][0]["text"]], chart["data"][0]["x"], rtol=0.005)


def test_values_that_overflowed():
    setup = tiny(dtype="float16", init_scale=100)
    seen = experiments.prepare(setup).trace()
    stages = {"Attention weights": "attn_weights"} | dict(list(STAGES.items())[2:])
    shares = {label: 1 - seen[name].isfinite().double().mean() for label, name in stages.items()}
    assert 0 == shares["Attention weights"] < shares["Output"]
    has_bars(plots.block.non_finite_by_stage(experiments.first_overflow(setup).shares), shares)


def test_attention_on_the_reversed_tokens():
    usual = forward(tiny())
    turned = forward(tiny(), usual.resid_pre.flip(1))
    expected = {
        "From the usual output": rms(turned.attn_out - usual.attn_out),
        "From the usual output, reversed": rms(turned.attn_out - usual.attn_out.flip(1)),
    }
    has_bars(plots.block.reordering(mixing.reordering(tiny())), expected)


def test_input_and_output():
    seen = forward(tiny())
    chart = plots.block.input_and_output(experiments.block_stages(tiny()))
    has_histograms(chart, {"Input": seen.resid_pre, "Output": seen.resid_post})


def test_what_each_branch_produces():
    seen = forward(tiny())
    has_histograms(plots.block.added(experiments.branches(tiny())), {"Attention": seen.attn_out, "FFN": seen.mlp_out})


@pytest.mark.parametrize(("first_head", "index"), [(0, 0), (0, 1), (1, 0)])
def test_a_head_has_keys_across_and_queries_down(first_head, index):
    chart = plots.block.attention(experiments.attention_maps(tiny(), first_head), index)
    assert chart["layout"]["title"]["text"] == f"Head {first_head + index}"
    assert axis_titles(chart) == ("Key: the token looked at", "Query")
    close(chart["data"][0]["z"], forward(tiny()).attn_weights[0, first_head + index])


@pytest.mark.parametrize(
    ("whole_block", "title", "changed", "same"),
    [(False, "Through the FFN alone", [2], [0, 1, 3, 4]), (True, "Through the whole block", [2, 3, 4], [0, 1])],
)
@torch.no_grad()
def test_how_far_a_changed_token_reaches(whole_block, title, changed, same):
    subject = experiments.prepare(tiny())
    both = subject.x[[0, 0]]
    both[1, 2] = Stream(0, "perturbation").normal([8])
    before, after = forward(tiny(), both).resid_post if whole_block else ffn_by_hand(subject.block.ffn, both)["mlp_out"]
    chart = plots.block.reach(experiments.perturb(tiny(), 2), whole_block)
    bars, crosses = named(chart, "Changed", "Exactly the same")
    assert (chart["layout"]["title"]["text"], list(bars["x"]), list(crosses["x"])) == (title, changed, same)
    close(bars["y"], rms(after - before, -1)[changed])
    low, high = chart["layout"]["yaxis"]["range"]
    assert all(low < power < high for power in np.log10(bars["y"]))


def test_each_half_is_shown_with_its_own_best_time():
    chart = plots.block.timing(timed(attention=[0.005, 0.002, 0.003], ffn=[0.007, 0.009, 0.008]))
    has_bars(chart, {"Attention": 2, "FFN": 7, "Whole block": 9})
    assert chart["data"][0]["text"] == ["2.00 ms", "7.00 ms", "9.00 ms"]
