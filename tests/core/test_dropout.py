import pytest
import torch

from pyllm_core import experiments as ex
from pyllm_core.experiments.infrastructure.runs import Masks, train_outputs
from pyllm_core.spec import PRESETS, SITES, Setup, costs

EVERYWHERE = {f"drop_{site}": True for site in SITES}


@pytest.mark.parametrize("sites", [{}, EVERYWHERE, {"norm_place": "post"}])
def test_batched_runs_agree_with_a_loop_over_torchs_own_dropout(sites):
    setup = Setup.of(n_embed=32, tokens=8, runs=600, device="cpu", **sites)
    subject = ex.prepare(setup)
    torch.manual_seed(0)
    with torch.no_grad():
        looped = torch.stack([subject.block(subject.x, subject.mask) for _ in range(600)]).var(0)
    result = ex.dropout_variance(setup)
    assert result.train == pytest.approx(float(looped.mean()), rel=0.04)
    assert result.by_token == pytest.approx(looped[0].mean(-1).numpy(), rel=0.2)
    assert result.eval == 0


def test_streamed_statistics_equal_those_of_the_stacked_runs_however_they_are_chunked(monkeypatch):
    setup = Setup.of(n_embed=6, heads=3, tokens=3, batch=1, runs=37, device="cpu", **EVERYWHERE)
    with torch.inference_mode():
        subject = ex.prepare(setup)
        (runs,) = train_outputs(setup, subject, Masks(0, setup.block.dropout.rates()), 37)
        reference = subject.trace()["resid_post"]
    monkeypatch.setattr(costs, "_CHUNK_VALUES", 5 * costs._activation_values(setup))
    assert costs.passes_per_chunk(setup) == 5
    assert ex.dropout_variance(setup).by_element == pytest.approx(runs.var(0)[0].numpy(), rel=1e-4)
    result = ex.convergence(setup)
    distances = [float((runs[: int(n)].mean(0) - reference).square().mean().sqrt()) for n in result.runs]
    assert result.distance == pytest.approx(distances, rel=1e-4)


@pytest.mark.parametrize("site", SITES)
def test_theory_at_one_site(site):
    only = {f"drop_{each}": each == site for each in SITES}
    check = ex.site_check(Setup.of(n_embed=64, runs=200, **only), site)
    assert check.theory == pytest.approx((0.1, 1, 0.1111), abs=1e-4)
    assert check.measured == pytest.approx(check.theory, abs=0.004)


def test_double_dropout():
    check = ex.site_check(PRESETS["double-dropout"].setup, "ffn_branch")
    assert check.theory == pytest.approx((0.19, 1, 0.2346), abs=1e-4)
    assert check.measured == pytest.approx(check.theory, abs=0.004)


def test_rate_zero_is_deterministic_unless_a_site_keeps_its_own():
    assert ex.dropout_variance(Setup.of(dropout=0, **EVERYWHERE)).train == 0
    assert ex.dropout_variance(PRESETS["forgotten-dropout"].setup).train > 1e-4


def test_sweep_follows_p_over_one_minus_p_where_dropout_comes_last():
    setup = Setup.of(drop_attn_branch=False, dropout=0.25)
    sweep, energy = ex.rate_sweep(setup), ex.block_stages(setup).stats["mlp_out"].rms ** 2
    assert sweep.rates[sweep.chosen] == 0.25
    assert sweep.variance == pytest.approx(energy * sweep.rates / (1 - sweep.rates), rel=0.04)
