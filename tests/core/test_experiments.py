import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from pyllm_core import experiments as ex
from pyllm_core.experiments import timing
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.summaries import histograms, stats
from pyllm_core.nn.runtime.linear import Linear
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import PRESETS, Setup
from tests.strategies import blocks

ALL = {
    ex.ffn_activity: (), ex.sparsity: (), ex.linearity: (), ex.block_stages: (), ex.branches: (), ex.attention_maps: (),
    ex.perturb: (0,), ex.dropout_variance: (), ex.convergence: (), ex.rate_sweep: (), ex.site_check: ("ffn_branch",),
}  # fmt: skip


def test_gelu_and_silu():
    assert ex.evaluate("gelu", [-1.2, -0.6, 0.6]).value == pytest.approx([-0.1381, -0.1646, 0.4354], abs=5e-5)
    assert ex.lowest_point("gelu") == pytest.approx((-0.752, -0.1700), abs=5e-4)
    assert ex.lowest_point("silu")[1] == pytest.approx(-0.2785, abs=5e-5)
    assert [ex.lowest_point(name) for name in ("relu", "relu2", "sigmoid", "identity")] == [None] * 4


@pytest.mark.parametrize("name", ["gelu", "gelu_tanh", "silu", "sigmoid", "identity"])
def test_slopes_are_finite_differences(name):
    x, value, slope, _activation = ex.curve(name)
    assert slope[1:-1] == pytest.approx(np.gradient(value, x)[1:-1], abs=1e-3)


def test_gate_map_axes():
    axis, product, *_ = ex.gate_map("relu")
    assert product == pytest.approx(np.outer(axis, np.maximum(axis, 0)))


def test_stage_statistics_are_those_of_the_plain_forward_pass():
    setup = Setup.of(device="cpu")
    subject = ex.prepare(setup)
    y = subject.block.eval()(subject.x, subject.mask).detach().numpy()
    shape, *numbers, non_finite = ex.block_stages(setup).stats["resid_post"]
    assert (shape, non_finite) == ((2, 32, 256), 0)
    assert numbers == pytest.approx([y.mean(), y.std(), np.sqrt(np.mean(y**2)), y.min(), y.max()], abs=1e-5)
    change = ex.branches(setup).block
    assert change.l1 == pytest.approx(abs(y - subject.x.numpy()).mean(), rel=1e-4)
    assert change.cosine == pytest.approx(0.99, abs=0.005)
    assert abs(ex.branches(setup.replace(residual=False)).block.cosine) < 0.1


def test_non_finite_values_are_counted_and_left_out():
    x = torch.tensor([3.0, -3.0, torch.inf, torch.nan])
    assert stats(x) == ((4,), 0, 3, 3, -3, 3, 2)
    assert histograms(x)[0].shares.sum() == 0.5
    broken = ex.block_stages(PRESETS["overflow"].setup).stats
    assert (broken["resid_mid"].non_finite, broken["mlp_out"].non_finite > 0) == (0, True)


def test_histograms_agree_with_numpy():
    x = ex.prepare(Setup.of(device="cpu")).x
    edges, shares, _trimmed = histograms(x)[0]
    assert shares == pytest.approx(np.histogram(x.numpy(), edges)[0] / x.numel(), abs=2e-4)


def test_only_attention_mixes_tokens():
    causal, full = ex.perturb(Setup(), 10), ex.perturb(Setup.of(causal=False), 10)
    assert (causal.ffn[1:], causal.block[1:], full.block[1:]) == ((1, 0), (22, 0), (32, 10))
    assert np.flatnonzero(causal.ffn.change).tolist() == [10]


def test_attention_maps_follow_the_first_head():
    setup = Setup.of(heads=8)
    assert np.array_equal(ex.attention_maps(setup, 2).weights[0], ex.attention_maps(setup).weights[2])


@pytest.mark.parametrize("tokens", [1, 32])
def test_half_of_relus_values_are_zero_yet_no_unit_is_dead(tokens):
    result = ex.sparsity(Setup.of(ffn="relu", tokens=tokens))
    assert (result.zeros[result.chosen], result.dead[result.chosen]) == (pytest.approx(0.5, abs=0.01), 0)
    assert (result.bias[0], result.dead[0]) == (-4, 1)
    assert (result.dead <= result.zeros).all()


def test_bias_shift_reaches_the_real_ffn():
    setup = Setup.of(ffn="relu")
    swept = ex.sparsity(setup, -0.6)
    assert ex.ffn_activity(setup, -0.6).zero_share == pytest.approx(swept.zeros[swept.chosen], abs=0.01)
    assert swept.zeros[swept.chosen] == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize("norm", ["rmsnorm", "layernorm"])
def test_linearity(norm):
    setup = Setup.of(n_embed=64, expansion=1, norm=norm)
    assert ex.linearity(setup.replace(ffn="linear")).unexplained < 1e-8
    assert ex.linearity(setup.replace(ffn="gelu")).unexplained == pytest.approx(0.2, abs=0.03)


def test_a_wide_ffn_does_not_look_more_linear_than_it_is():
    # A bilinear FFN is an even function, so no linear map explains any of it.
    assert ex.linearity(Setup.of(n_embed=512, ffn="bilinear")).unexplained == pytest.approx(1, abs=0.01)


def test_each_half_gets_the_time_of_its_own_layers(monkeypatch, clock):
    """On this clock, a linear layer takes one second for each of its weights, and nothing else takes any time."""

    def forward(layer, x):
        clock.now += layer.weight.numel()
        return torch.nn.Linear.forward(layer, x)

    monkeypatch.setattr(timing, "perf_counter", clock)
    monkeypatch.setattr(Linear, "forward", forward)
    result = ex.forward_time(Setup.of(device="cpu"))
    assert result[:3] == (262_144, 589_824, 851_968)
    assert (result.device, result.flops) == ("cpu", 2 * 64 * 851_968 + 2 * 2 * 2 * 32 * 32 * 256)


@settings(max_examples=15)
@given(blocks)
def test_every_experiment_runs_on_any_block_and_keeps_its_result_small(block):
    setup = Setup.of(**block.options(), tokens=3, runs=3)
    for function, args in ALL.items():
        assert len(pickle.dumps(function(setup, *args))) < 80_000


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_number_types_agree_within_rounding(dtype):
    setup = Setup.of(n_embed=32, runs=4)
    assert ex.dropout_variance(setup.replace(dtype=dtype)).train == pytest.approx(
        ex.dropout_variance(setup).train, rel=0.03
    )


def test_threads_get_the_numbers_that_one_gets_alone():
    def numbers(seed):
        return pickle.dumps(ex.dropout_variance(Setup.of(n_embed=64, seed=seed, runs=8)))

    alone = [numbers(seed) for seed in range(20)]
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(numbers, range(20))) == alone
    assert len(set(alone)) == 20


def test_an_allocation_failure_is_a_memory_error():
    with pytest.raises(MemoryError):
        experiment()(lambda _setup: torch.empty(2**55))(Setup())


def test_a_trimmed_histogram_ignores_an_outlier():
    (trimmed,) = histograms(torch.cat((torch.linspace(-1, 1, 999), torch.tensor([3000.0]))), trim=True)
    assert (trimmed.edges[-1], trimmed.shares.sum()) == pytest.approx((1, 0.99), abs=0.01)


def test_routing_counts_each_token_top_k_times():
    result = ex.routing(Setup.of(n_embed=32, experts=6, top_k=3, hidden=8))
    assert result.load.sum() == pytest.approx(3)
    assert ((result.weights > 0).sum(1) == 3).all()
    assert result.weights.sum(1) == pytest.approx(1, abs=1e-6)


def test_a_mixture_mixes_no_tokens_and_its_idle_experts_are_dead():
    setup = Setup.of(experts=8, ffn="relu", hidden=64)
    result = ex.perturb(setup, 10)
    assert (result.ffn.changed, result.block.changed, result.block.earlier) == (1, 22, 0)
    # Equal scores send every token to the same two experts.
    stuck = ex.sparsity(setup.replace(init_scale=0), 1.0)
    assert (stuck.zeros[stuck.chosen], stuck.dead[stuck.chosen]) == (0, 0.75)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "float64"])
@pytest.mark.parametrize("options", [{}, {"experts": 8}, {"experts": 64, "top_k": 1, "hidden": 32, "seed": 3}])
def test_the_positions_that_change_are_the_same_in_every_number_type(dtype, options):
    result = ex.perturb(Setup.of(dtype=dtype, **options), 10)
    assert (result.ffn.changed, result.block.changed, result.block.earlier) == (1, 22, 0)
    assert np.flatnonzero(result.block.change).tolist() == list(range(10, 32))
    assert ex.perturb(Setup.of(dtype=dtype, window=4, **options), 10).block.changed == 4


def test_the_size_of_a_change_follows_the_new_routes():
    setup = Setup.of(n_embed=32, experts=8, device="cpu")
    subject = ex.prepare(setup)
    other = subject.x.clone()
    other[0, 10] = Stream(0, "perturbation").normal([32])
    before, after = (subject.block.eval()(x, subject.mask)[0].detach() for x in (subject.x, other))
    expected = (after - before).square().mean(-1).sqrt()
    assert ex.perturb(setup, 10).block.change == pytest.approx(expected.numpy(), abs=1e-6)


def test_overflow_is_found_at_its_first_stage():
    assert ex.first_overflow(Setup.of(dtype="float16"), 1024, 5).stage is None
    assert ex.first_overflow(PRESETS["overflow"].setup).stage == "mlp_out"
    assert ex.first_overflow(Setup.of(dtype="float16", init_scale=1000)).stage == "attn_weights"
    only_in_training = Setup.of(dtype="float16", init_scale=30, dropout=0.99, drop_attn_branch=False)
    assert [ex.first_overflow(only_in_training, 0, runs).stage for runs in (0, 5)] == [None, "resid_post"]


@settings(max_examples=25)
@given(blocks)
def test_no_block_overflows_float32(block):
    setup = Setup.of(**block.options() | {"init_scale": 1000, "dropout": 0.99}, tokens=4, runs=20)
    assert ex.first_overflow(setup, 0, 20).stage is None
    assert np.isfinite(ex.dropout_variance(setup).train)


@pytest.mark.parametrize(
    ("options", "fate"),
    [
        ({"ffn_bias": False, "residual": False}, "vanishes"),
        ({"ffn_bias": False, "residual": False, "dtype": "float32"}, "underflows"),
        ({"init": "kaiming"}, "explodes"),
        ({"init": "kaiming", "dtype": "float16"}, "overflows"),
    ],
)
def test_a_stack_dies_only_when_its_own_number_type_runs_out(options, fate):
    setup = Setup.of(**{"n_embed": 32, "tokens": 4, "ffn": "relu", "dtype": "float64", "init_scale": 1} | options)
    stack = ex.through_depth(setup.replace(init_scale=3) if "init" in options else setup, 48, False)
    assert stack.fate == fate
    if stack.dies_at is None:
        assert not 1e-45 < stack.stream[-1] < 1e39
    else:
        assert 0 < stack.stream[stack.dies_at - 1] < np.inf


def test_a_change_of_ffn_leaves_attention_as_it_was():
    a, b = ex.contrast(Setup(), Setup.of(ffn="relu").block).profiles
    assert (a.attn_out, a.zeros, b.zeros) == (b.attn_out, 0, pytest.approx(0.5, abs=0.02))
