import numpy as np
import pytest
import torch

from pyllm_core import experiments as ex
from pyllm_core.experiments import reading
from pyllm_core.experiments.infrastructure import devices
from pyllm_core.pretrained import load_model
from pyllm_core.spec import PRESETS, SITES, VARIANTS, RunConfig, Setup
from pyllm_core.training import race
from tests.core.test_experiments import ALL
from tests.core.test_training import QUICK
from tests.ui.app import text, visit

GPUS = [
    pytest.param(name, marks=pytest.mark.skipif(name not in ex.available_devices(), reason=f"no {name} device"))
    for name in ("cuda", "mps")
]


@pytest.mark.parametrize(
    ("present", "run", "chosen"),
    [
        (("cuda", "mps", "cpu"), {}, "cuda"),
        (("mps", "cpu"), {}, "mps"),
        (("cpu",), {}, "cpu"),
        (("mps", "cpu"), {"device": "cuda"}, "cpu"),
        (("cuda", "cpu"), {"device": "cpu"}, "cpu"),
        (("mps", "cpu"), {"dtype": "float64"}, "cpu"),
    ],
)
def test_choice_of_device(monkeypatch, present, run, chosen):
    monkeypatch.setattr(devices, "available_devices", lambda: present)
    assert ex.choose_device(RunConfig.of(**run)) == chosen


@pytest.fixture
def card(monkeypatch):
    """A CUDA card that torch reports but cannot run, as one too old for its build is."""
    if torch.version.cuda:
        pytest.skip("needs a build of torch without CUDA")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    devices.allow_only("auto")
    yield
    devices.allow_only("auto")


def test_a_card_that_cannot_run_gives_way_to_the_cpu(card):
    assert ex.forward_time(Setup.of(n_embed=8)).device == "cpu"
    assert "CUDA" in devices.unusable_devices()["cuda"]
    assert "CUDA device failed its test" in text(visit("block"))


def test_a_device_that_is_not_allowed_is_never_touched(card, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", None)
    devices.allow_only("cpu")
    assert (ex.available_devices(), devices.unusable_devices()) == (("cpu",), {})
    devices.allow_only("mps")
    assert list(devices.unusable_devices()) == ["mps"]


def numbers(result):
    if isinstance(result, dict | tuple):
        return np.concatenate([numbers(item) for item in (result.values() if isinstance(result, dict) else result)])
    return np.ravel(0.0 if result is None else result)


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("ffn", VARIANTS)
def test_gpu_forward_pass_matches_the_cpu(device, ffn):
    setup = Setup.of(ffn=ffn, rope=True, kv_heads=2)
    with torch.inference_mode():
        gpu, cpu = (ex.prepare(setup.replace(device=name)).trace() for name in (device, "cpu"))
    torch.testing.assert_close(gpu, cpu, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("function", ALL, ids=lambda function: function.__name__)
def test_gpu_experiments_match_the_cpu(device, function):
    setup = PRESETS["gpt2"].setup.replace(n_embed=192, **{f"drop_{site}": True for site in SITES})
    gpu, cpu = (numbers(function(setup.replace(device=name), *ALL[function])) for name in (device, "cpu"))
    assert gpu == pytest.approx(cpu, abs=1e-3, rel=1e-3)


@pytest.mark.parametrize("device", GPUS)
def test_gpu_timing_names_its_device(device):
    assert ex.forward_time(Setup.of(device=device)).device == device


@pytest.mark.parametrize("device", GPUS)
def test_gpu_experts_and_depth_match_the_cpu(device):
    setup = Setup.of(n_embed=64, experts=4, shared_hidden=32, window=8, qk_norm="head")
    gpu, cpu = (numbers(ex.through_depth(setup.replace(device=name), 4)) for name in (device, "cpu"))
    assert gpu == pytest.approx(cpu, rel=1e-3)


@pytest.mark.parametrize("device", GPUS)
def test_gpu_reading_matches_the_cpu(device, tiny_model):
    def read(model):
        seen = reading.trace(model, [5, 7, 9, 11])
        return numbers((reading.predict(model, seen), reading.edited(model, seen, reading.Edit("ffn", 1))))

    assert read(load_model(tiny_model, device)) == pytest.approx(read(load_model(tiny_model)), abs=1e-4)


@pytest.mark.parametrize("device", GPUS)
def test_gpu_race_matches_the_cpu(device):
    config = QUICK.replace(race_dtype="float32", race_dropout=0.1)
    gpu, cpu = (race(config, device=name).standings["swiglu"].curves["held_out"] for name in (device, "cpu"))
    assert gpu == pytest.approx(cpu, abs=1e-2)
