"""The charts of deep stacks, against one ordinary forward and backward pass."""

import numpy as np
import pytest
import torch

from pyllm_core import experiments, plots
from pyllm_core.experiments.depth import Depth
from tests.core.by_hand import close, named, stack_by_hand, tiny

SETUPS = {"Gated": tiny(), "Plain": tiny(ffn="relu")}


@pytest.fixture(scope="module")
def stacks():
    return {name: experiments.through_depth(setup, 3) for name, setup in SETUPS.items()}


def check(chart, quantity, blocks):
    for series in named(chart, *SETUPS):
        assert list(series["x"]) == blocks
        close(series["y"], torch.stack(stack_by_hand(SETUPS[series["name"]], 3)[quantity]))


def test_the_stream_begins_at_the_input(stacks):
    check(plots.depth.stream(stacks), "stream", [0, 1, 2, 3])


def test_the_branches_are_attention_plus_the_ffn(stacks):
    check(plots.depth.branches(stacks), "branches", [1, 2, 3])


def test_the_gradient_is_that_of_each_blocks_matrices(stacks):
    check(plots.depth.gradient(stacks), "gradient", [1, 2, 3])


def test_a_line_that_dies_goes_on_as_crosses():
    streams = {"Down": [1, 0.1, 0, 0], "Up": [1, 10, 100, np.inf]}
    chart = plots.depth.stream({name: Depth(np.array(each), np.ones(3), np.ones(3)) for name, each in streams.items()})
    down, zeros, up, overflows = named(chart, "Down", "Exactly 0", "Up", "Overflowed")
    close(down["y"], [1, 0.1, np.nan, np.nan])
    close(up["y"], [1, 10, 100, np.nan])
    assert (list(zeros["x"]), zeros["yaxis"], chart["layout"]["yaxis2"]["ticktext"]) == ([2, 3], "y2", ["0"])
    assert (list(overflows["x"]), overflows["yaxis"], chart["layout"]["yaxis3"]["ticktext"]) == ([3], "y3", ["∞"])
