"""Running a race: the teams take turns on the cores, and report as they pass each mark."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from threading import Event
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyllm_core.experiments.devices import choose_device, use_threads
from pyllm_core.experiments.experiment import checkpoint, inference
from pyllm_core.experiments.summaries import Array, array
from pyllm_core.experiments.turns import offer_turn, turn_on
from pyllm_core.nn import LanguageModel
from pyllm_core.nn.streams import Stream
from pyllm_core.spec import ModelConfig, Refusal, RunConfig
from pyllm_core.spec.config import Device
from pyllm_core.spec.race import MARKS, RaceConfig
from pyllm_core.spec.refusal import N_
from pyllm_core.training.corpus import python_docs, split
from pyllm_core.training.team import DIVERGED, Scores, Team, restored

CURVES = ("train", *Scores._fields)
_SAMPLE_BYTES, _SAMPLE_EVERY, _TEMPERATURE = 96, 10, 0.7


class Standing(NamedTuple):
    """One contender so far. Each of `curves` is (marks, seeds), and nan from the step at which a seed `diverged`.

    "train" is the mean loss since the mark before. `sample` and `weights` are the first seed's.
    """

    model: ModelConfig
    steps: tuple[int, ...]
    curves: dict[str, Array]
    diverged: tuple[int | None, ...]
    tokens_per_second: float
    sample: str
    weights: Array

    def trained(self, device: str = "cpu") -> LanguageModel:
        with turn_on(device):
            return restored(self.model, torch.tensor(self.weights, device=device))


class Results(NamedTuple):
    standings: dict[str, Standing]
    ran_on: str

    def rows(self) -> list[dict[str, Any]]:
        """One for each contender, seed and mark. None stands for a value that there is not."""
        return [
            {"contender": name, "seed": seed, "step": step}
            | {
                curve: None if np.isnan(value := values[mark, seed]) else float(str(value))
                for curve, values in standing.curves.items()
            }
            | {"diverged_at": diverged}
            for name, standing in self.standings.items()
            for seed, diverged in enumerate(standing.diverged)
            for mark, step in enumerate(standing.steps)
        ]


@inference()
def _write(model: LanguageModel, prompt: Tensor, seed: int) -> str:
    ids = prompt.tolist()
    for luck in Stream(seed, "writing").uniform([_SAMPLE_BYTES], 0.5) + 0.5:
        logits = model(torch.tensor([ids[-model.config.positions :]]))[0, -1]
        ids.append(min(255, int(torch.searchsorted((logits / _TEMPERATURE).softmax(-1).cumsum(-1), luck))))
    return bytes(ids[len(prompt) :]).decode(errors="ignore")


class _Runner:
    def __init__(self, team: Team, seed: int, stop: Event) -> None:
        self.team, self.seed, self.stop = team, seed, stop
        self.marks = sorted({-(-team.config.steps * mark // MARKS) for mark in range(MARKS + 1)})
        self.points: list[Tensor] = []
        self.diverged: list[int | None] = [None] * team.config.seeds
        self.seconds, self.sample = 0.0, ""

    @property
    def done(self) -> float:
        return len(self.points) / len(self.marks)

    def advance(self) -> Standing:
        """Train up to the next mark, and measure."""
        with turn_on(self.team.device), inference(False):
            return self._advance()

    def _advance(self) -> Standing:
        team, first, start = self.team, self.team.step, perf_counter()
        losses = []
        while team.step < self.marks[len(self.points)] and None in self.diverged and not self.stop.is_set():
            losses.append(team.train())
            offer_turn()
        table = torch.stack(losses).cpu() if losses else torch.zeros(0, len(self.diverged))
        self.seconds += perf_counter() - start
        point = torch.stack((table.mean(0), *(each.cpu() for each in team.score())))
        for index, seed in (~(torch.cat((table, point[1:2])) <= DIVERGED)).nonzero().tolist():
            self.diverged[seed] = self.diverged[seed] or min(first + index + 1, team.step)
        self.points.append(point.masked_fill(torch.tensor([step is not None for step in self.diverged]), torch.nan))
        weights = team.weights.detach()[0].cpu()
        if self.diverged[0]:
            self.sample = ""
        elif self.done == 1 or (team.step and len(self.points) % _SAMPLE_EVERY == 1):
            self.sample = _write(restored(team.model.config, weights), team.text.held_out[0], self.seed)
        tokens = team.step * team.config.seeds * team.config.batch * team.config.tokens
        return Standing(
            team.model.config,
            tuple(self.marks[: len(self.points)]),
            dict(zip(CURVES, map(array, torch.stack(self.points, 1)), strict=True)),
            tuple(self.diverged),
            tokens / self.seconds,
            self.sample,
            array(weights),
        )


@inference(False)
def race(config: RaceConfig, text: str | None = None, seed: int = 0, device: Device = "auto") -> Results:
    """Train every contender on seeds `seed`, `seed + 1` and so on. A monitor gets the `Results` so far."""
    if not (models := config.contenders()):
        raise Refusal(N_("Choose at least one contender."))
    data, device, stop = (
        split(python_docs() if text is None else text, config),
        choose_device(RunConfig(device=device)),
        Event(),
    )
    with turn_on(device):
        teams = {name: Team(model, config, data, seed, device) for name, model in models.items()}
    runners = {name: _Runner(team, seed, stop) for name, team in teams.items()}
    ran_on = f"{device.upper()}, {str(next(iter(runners.values())).team.dtype).removeprefix('torch.')}"
    # At these sizes two teams on a core each do far more than one team on both.
    cores, standings = torch.get_num_threads(), {}
    workers = min(cores, len(runners)) if device == "cpu" else 1
    with ThreadPoolExecutor(workers, "race", use_threads, (cores // workers,)) as pool:
        try:
            pending = {pool.submit(runner.advance): name for name, runner in runners.items()}
            while pending:
                for future in wait(pending, 0.2, FIRST_COMPLETED).done:
                    name = pending.pop(future)
                    standings[name] = future.result()
                    if runners[name].done < 1:
                        pending[pool.submit(runners[name].advance)] = name
                # The workers' setting is also the default for threads yet to start.
                torch.set_num_threads(cores)
                results = Results({name: standings[name] for name in runners if name in standings}, ran_on)
                checkpoint(sum(runner.done for runner in runners.values()) / len(runners), results)
        finally:
            stop.set()
    return results
