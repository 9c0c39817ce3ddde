"""Running a race: the ensembles take turns on the cores, and report as they pass each mark."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from threading import Event
from time import perf_counter

import torch
from torch import Tensor

from pyllm_core.experiments.infrastructure.devices import choose_device, use_threads
from pyllm_core.experiments.infrastructure.experiment import inference
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.summaries import array
from pyllm_core.experiments.infrastructure.turns import offer_turn, turn_on
from pyllm_core.nn import LanguageModel
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import Refusal, RunConfig
from pyllm_core.spec.config import Device
from pyllm_core.spec.race import MARKS, RaceConfig
from pyllm_core.text.translation import N_
from pyllm_core.training.corpus import python_docs, split
from pyllm_core.training.ensemble import DIVERGED, Scores, SeedEnsemble, restored
from pyllm_core.training.results import ContenderResult, Results

CURVES = ("train", *Scores._fields)
_SAMPLE_BYTES, _SAMPLE_EVERY, _TEMPERATURE = 96, 10, 0.7


@inference()
def _write(model: LanguageModel, prompt: Tensor, seed: int) -> str:
    """Let the model continue the prompt, and return what it wrote."""
    ids = prompt.tolist()
    for draw in Stream(seed, "writing").uniform([_SAMPLE_BYTES], 0.5) + 0.5:
        logits = model(torch.tensor([ids[-model.config.positions :]]))[0, -1]
        ids.append(min(255, int(torch.searchsorted((logits / _TEMPERATURE).softmax(-1).cumsum(-1), draw))))
    return bytes(ids[len(prompt) :]).decode(errors="ignore")


class _Runner:
    """Trains one ensemble from mark to mark, and keeps its curves."""

    def __init__(self, ensemble: SeedEnsemble, seed: int, stop: Event) -> None:
        self.ensemble, self.seed, self.stop = ensemble, seed, stop
        self.marks = sorted({-(-ensemble.config.steps * mark // MARKS) for mark in range(MARKS + 1)})
        self.points: list[Tensor] = []
        self.diverged: list[int | None] = [None] * ensemble.config.seeds
        self.seconds, self.sample = 0.0, ""

    @property
    def done(self) -> float:
        return len(self.points) / len(self.marks)

    def advance(self) -> ContenderResult:
        """Train up to the next mark, and measure."""
        with turn_on(self.ensemble.device), inference(False):
            return self._advance()

    def _advance(self) -> ContenderResult:
        ensemble, first, start = self.ensemble, self.ensemble.step, perf_counter()
        losses = []
        while ensemble.step < self.marks[len(self.points)] and None in self.diverged and not self.stop.is_set():
            losses.append(ensemble.train())
            offer_turn()
        table = torch.stack(losses).cpu() if losses else torch.zeros(0, len(self.diverged))
        self.seconds += perf_counter() - start
        point = torch.stack((table.mean(0), *(each.cpu() for each in ensemble.score())))
        for index, seed in (~(torch.cat((table, point[1:2])) <= DIVERGED)).nonzero().tolist():
            self.diverged[seed] = self.diverged[seed] or min(first + index + 1, ensemble.step)
        self.points.append(point.masked_fill(torch.tensor([step is not None for step in self.diverged]), torch.nan))
        weights = ensemble.weights.detach()[0].cpu()
        if self.diverged[0]:
            self.sample = ""
        elif self.done == 1 or (ensemble.step and len(self.points) % _SAMPLE_EVERY == 1):
            self.sample = _write(restored(ensemble.model.config, weights), ensemble.text.held_out[0], self.seed)
        tokens = ensemble.step * ensemble.config.seeds * ensemble.config.batch * ensemble.config.tokens
        return ContenderResult(
            ensemble.model.config,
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
    data = split(python_docs() if text is None else text, config)
    device, stop = choose_device(RunConfig(device=device)), Event()
    with turn_on(device):
        ensembles = {name: SeedEnsemble(model, config, data, seed, device) for name, model in models.items()}
    runners = {name: _Runner(ensemble, seed, stop) for name, ensemble in ensembles.items()}
    ran_on = f"{device.upper()}, {str(next(iter(runners.values())).ensemble.dtype).removeprefix('torch.')}"
    # At these sizes two ensembles on a core each do far more than one ensemble on both.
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
