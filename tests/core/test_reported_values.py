"""Two figures that no chart would show to be wrong: a race's training loss, and the size of exported weights."""

import torch

from pyllm_core.training import RaceConfig, python_docs, race
from pyllm_core.training.corpus import split
from pyllm_core.training.ensemble import SeedEnsemble
from tests.core.by_hand import close, tiny
from tests.core.test_script import built


def test_the_training_loss_is_the_mean_since_the_mark_before():
    config = RaceConfig.of(variants={"relu"}, race_width=8, race_layers=1, race_tokens=8, steps=21)
    text = python_docs()[:10_000]
    standing = race(config, text, device="cpu").standings["relu"]
    ensemble = SeedEnsemble(config.contenders()["relu"], config, split(text, config), seed=0, device="cpu")
    first, second, third = (ensemble.train() for _ in range(3))
    assert standing.steps[:3] == (0, 2, 3)
    close(standing.curves["train"][1:3], torch.stack(((first + second) / 2, third)))


def test_the_script_can_scale_its_weights_down():
    def weights(scale):
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return built(tiny(init_scale=scale)).ffn.up.weight

    close(weights(0.25), weights(1) / 4)
