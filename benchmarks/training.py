"""The default race, beside the same runs one after another in a plain eager PyTorch loop on all cores."""

from time import perf_counter

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.plain_block import PlainBlock
from pyllm_core.experiments.infrastructure.progress import monitor
from pyllm_core.nn import LanguageModel
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import ModelConfig
from pyllm_core.spec.race import MARKS
from pyllm_core.training import RaceConfig, Results, python_docs, race
from pyllm_core.training.corpus import Split, split
from pyllm_core.training.ensemble import schedule


class Plain(nn.Module):
    """A language model of stock PyTorch layers, with fused attention."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        d = config.block.n_embed
        self.token_embedding, self.position_embedding = nn.Embedding(256, d), nn.Embedding(config.positions, d)
        self.blocks = nn.Sequential(*(PlainBlock(config.block) for _ in range(config.layers)))
        self.final_norm, self.lm_head = nn.RMSNorm(d, eps=1e-6), nn.Linear(d, 256, bias=False)

    def forward(self, windows: Tensor) -> Tensor:
        x = self.blocks(self.token_embedding(windows[:, :-1]) + self.position_embedding.weight)
        return F.cross_entropy(self.lm_head(self.final_norm(x)).flatten(0, 1), windows[:, 1:].flatten())


def plain_run(model: ModelConfig, config: RaceConfig, text: Split, seed: int) -> list[float]:
    """Return held-out losses at each mark, from the same weights and batches as the race's."""
    net, batches, losses = Plain(model), Stream(seed, "batches"), []
    net.load_state_dict(LanguageModel(model, seed=seed).state_dict())
    optimiser = torch.optim.AdamW(net.parameters())
    for step in range(config.steps):
        starts = batches.integers(config.batch, len(text.train) - config.tokens)
        optimiser.param_groups[0]["lr"] = config.lr * schedule(step, config.steps)
        optimiser.zero_grad()
        net(text.train[starts[:, None] + torch.arange(config.tokens + 1)].long()).backward()
        optimiser.step()
        if (step + 1) % (config.steps // MARKS) == 0:
            with torch.no_grad():
                losses.append(float(net(text.held_out.long())))
    return losses


def timed_race(config: RaceConfig) -> float:
    start, first = perf_counter(), []

    def watch(_done: float | None, results: Results) -> None:
        if any(len(each.steps) > 1 for each in results.standings.values()):
            first.append(perf_counter() - start)

    monitor.set(watch)
    results, seconds = race(config, device="cpu"), perf_counter() - start
    print(f"race on {results.ran_on}: {seconds:.1f} s, first points after {first[0]:.2f} s")
    for name, standing in results.standings.items():
        print(f"  {name:8}", *(f"{loss:.3f}" for loss in standing.curves["held_out"][-1]))
    return seconds


if __name__ == "__main__":
    default = RaceConfig()
    ours = [timed_race(each) for each in (default, default.replace(race_dtype="float32"))]
    begun, data = perf_counter(), split(python_docs(), default)
    print("plain loop")
    for contender, design in default.contenders().items():
        print(
            f"  {contender:8}", *(f"{plain_run(design, default, data, seed)[-1]:.3f}" for seed in range(default.seeds))
        )
    plain = perf_counter() - begun
    print(
        f"plain loop: {plain:.1f} s, {plain / ours[0]:.2f}x the default race and {plain / ours[1]:.2f}x the float32 one"
    )
