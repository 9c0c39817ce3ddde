import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyllm_core import experiments as ex
from pyllm_core.spec import PRESETS, Cost, Setup, estimate, scale_down
from pyllm_core.spec.repair import repair

LIMIT = Cost(500 * 10**6, 10**11)

MEASURE = """
import json, re, sys
from pathlib import Path
from pyllm_core import experiments
from pyllm_core.spec import Setup
def status(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
function, setup = getattr(experiments, sys.argv[1]), Setup.of(**json.loads(sys.argv[2]))
function(Setup.of(runs=2, device="cpu"))
before = status("VmRSS")
function(setup)
print(status("VmHWM") - before)
"""


def peak_bytes(name, **options):
    command = [sys.executable, "-c", MEASURE, name, json.dumps(options | {"device": "cpu"})]
    return int(subprocess.run(command, capture_output=True, check=True).stdout)


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")


@on_linux
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("block_stages", {"n_embed": 2048}),
        ("block_stages", {"tokens": 1500}),
        ("ffn_activity", {"batch": 200, "ffn": "gelu"}),
        ("dropout_variance", {"batch": 200, "runs": 3, "drop_attn_weights": True}),
        ("block_stages", {"n_embed": 16, "hidden": 300_000, "dtype": "bfloat16"}),
        ("branches", {"n_embed": 1024, "hidden": 1, "head_size": 1, "batch": 200}),
        ("dropout_variance", {"n_embed": 1024, "hidden": 1, "head_size": 1, "batch": 200, "runs": 2}),
        ("dropout_variance", {"n_embed": 16, "tokens": 1500, "runs": 2, "drop_attn_weights": True}),
        ("linearity", {"n_embed": 1536}),
        ("dropout_variance", {"batch": 100, "runs": 2, "experts": 16, "top_k": 4}),
    ],
)
def test_memory_estimate_is_an_upper_bound_and_not_a_wild_one(name, options):
    assert 0.2 < peak_bytes(name, **options) / getattr(ex, name).cost(Setup.of(**options)).memory <= 1


@on_linux
def test_memory_does_not_grow_with_the_runs():
    assert ex.dropout_variance.cost(Setup.of(runs=4000)).memory == ex.dropout_variance.cost(Setup()).memory
    # Keeping 4,000 outputs would take 262 MB.
    assert peak_bytes("dropout_variance", runs=4000) < 80 * 10**6


sizes = st.integers(0, 24).map(lambda power: 2**power) | st.integers(1, 2**24)


@given(
    st.fixed_dictionaries(
        {},
        optional={
            **dict.fromkeys(("n_embed", "tokens", "batch", "hidden", "head_size", "multiple_of"), sizes),
            "heads": st.integers(1, 4096),
            "runs": st.integers(2, 10**6),
            "expansion": st.floats(0.01, 1024),
        },
    )
)
def test_any_setup_scales_down_to_one_that_fits(options):
    setup = Setup.of(**repair(Setup().options() | options))
    for cost in (ex.dropout_variance.cost, ex.linearity.cost):
        assert cost(scale_down(setup, cost, LIMIT)).within(LIMIT)


def test_scaling_down_changes_what_is_large_and_keeps_the_proportions():
    block = scale_down(PRESETS["llama-2-70b"].setup, estimate, LIMIT).block
    assert (block.n_embed, block.attention.shape(2048), block.hidden) == (2048, (16, 2, 128), 7168)
    assert scale_down(Setup.of(tokens=2**16), estimate, LIMIT).block == Setup().block
    assert scale_down(Setup(), estimate, Cost(1, 1)) is None
