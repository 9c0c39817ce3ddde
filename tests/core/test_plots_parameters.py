"""The charts of parameter counts, against real tensors and closed forms."""

import numpy as np
import pytest

from pyllm_core import plots
from pyllm_core.nn import TransformerBlock
from pyllm_core.spec import BlockConfig, block_parts
from pyllm_core.spec.config import Traits
from tests.core.by_hand import close, named, tiny

COMPONENTS = {"attention": 4 * 8 * 8, "ffn": 3 * 8 * 12, "norms": 2 * 8}


def test_the_pies_slices_are_the_blocks_tensors():
    block = TransformerBlock.from_config(tiny().block, seed=0)
    tensors = {name: weight.numel() for name, weight in block.named_parameters()}
    (pie,) = plots.parameters.pie(block_parts(tiny().block), "")["data"]
    counts = {"all": 560} | COMPONENTS | tensors
    assert dict(zip(pie["ids"], map(int, pie["hovertext"]), strict=True)) == counts
    assert pie["text"] == [f"{counts[name] / 560:.1%}" for name in pie["ids"]]
    # plotly adds a slice's children to it, so only the outer ring has values.
    close(pie["values"], [tensors.get(name, 0) / 560 for name in pie["ids"]])
    slices = dict(zip(pie["ids"], zip(pie["parents"], pie["labels"], strict=True), strict=True))
    assert slices["attention"] == ("all", "Attention")
    assert slices["attn.q.weight"] == ("attention", "q")
    assert slices["ffn.down.weight"] == ("ffn", "down")


def test_the_pie_without_tensors():
    (pie,) = plots.parameters.pie(block_parts(tiny().block), "", tensors=False)["data"]
    assert pie["labels"] == ["All", "Attention", "FFN", "Norms"]
    close(pie["values"], [0, *(count / 560 for count in COMPONENTS.values())])


def gated_width(plain, multiple):
    return np.ceil(plain * 2 // 3 / multiple) * multiple


@pytest.mark.parametrize(("options", "expansion", "weights"), [({"ffn": "gelu"}, 4, 8), ({"hidden": 128}, 3, 6)])
def test_ffn_share_against_expansion(options, expansion, weights):
    """In units of n_embed², attention has 4 weights, and a plain FFN has twice its expansion."""
    chart = plots.parameters.share_by_expansion(BlockConfig.of(n_embed=64, multiple_of=32, **options), Traits())
    share = weights / (weights + 4)
    plain, gated, here = named(chart, "Plain", "Gated, after rounding", f"Your setting: {share:.1%}")
    x = np.arange(1, 33) / 4
    gated_weights = 3 * gated_width(64 * x, 32) / 64
    close([plain["x"], plain["y"]], [x, 2 * x / (2 * x + 4)])
    close([gated["x"], gated["y"]], [x, gated_weights / (gated_weights + 4)])
    close([here["x"], here["y"]], [[expansion], [share]])


def test_cost_of_rounding():
    chart = plots.parameters.overshoot_by_width(BlockConfig.of(n_embed=256))
    rule, here = named(chart, "The rule", "Your setting: +12.5%")
    d = rule["x"]
    assert (d[0], d[-1]) == (96, 8192)
    close(rule["y"], 3 * gated_width(4 * d, 256) / (2 * 4 * d) - 1)
    close([here["x"], here["y"]], [[256], [3 * 768 / (2 * 1024) - 1]])
