"""Many training-mode passes over the same weights and input, batched."""

from collections.abc import Iterator, Mapping
from copy import deepcopy

import torch
from torch import Tensor, nn

from pyllm_core.experiments.infrastructure.probes import Eval
from pyllm_core.experiments.infrastructure.sampling import chunks
from pyllm_core.experiments.infrastructure.subject import Subject
from pyllm_core.nn import TransformerBlock
from pyllm_core.nn.norms import widen
from pyllm_core.nn.runtime.probe import Dropout
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import Setup
from pyllm_core.spec.config import Site


class Masks(Eval):
    """Applies dropout for `runs` training-mode runs at once.

    The first active dropout gives its output a leading axis of runs, and broadcasting carries that axis on,
    so whatever comes before it is computed once.
    """

    def __init__(self, seed: int, rates: Mapping[Site, float]) -> None:
        self.rates = {site: p for site, p in rates.items() if p}
        self.streams = {site: Stream(seed, f"dropout.{site}") for site in self.rates}
        self.runs = 1

    def drop(self, layer: Dropout, x: Tensor) -> Tensor:
        if not (p := self.rates.get(layer.site)):
            return x
        one_run = x.shape[-4:] if layer.site == "attn_weights" else x.shape[-3:]
        keep = self.streams[layer.site].keep(self.runs, one_run, p)
        return keep.to(x.device).to(x.dtype).mul_(x).mul_(1 / (1 - p))


class _Replay(nn.Module):
    """Stands in for a module, and returns the result of its first call every time."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self.result = module, None

    def forward(self, *args: Tensor | None) -> object:
        if self.result is None:
            self.result = self.module(*args)
        return self.result


def _with_shared_attention(block: TransformerBlock) -> TransformerBlock:
    """Return a copy of the block that computes its attention only once. It shares the block's weights."""
    kept: dict[int, object] = {id(part): part for part in (block.config, *block.children())}
    return deepcopy(block, kept | {id(block.attn): _Replay(block.attn)})


def train_outputs(setup: Setup, subject: Subject, masks: Masks, runs: int) -> Iterator[Tensor]:
    """Yield the block's outputs in training mode, in chunks of shape (runs, batch, tokens, n_embed)."""
    # Unless its own weights are dropped, attention comes before every dropout and is the same in every run.
    block = subject.block if "attn_weights" in masks.rates else _with_shared_attention(subject.block)
    for chunk in chunks(setup, runs):
        masks.runs = chunk
        yield block(subject.x, subject.mask, probe=masks).expand(chunk, *subject.x.shape)


class Moments:
    """Running mean and variance by element. Sums are taken about `centre`, near the mean, to keep precision."""

    def __init__(self, centre: Tensor) -> None:
        self.centre, self.count = widen(centre), 0
        self._sums = torch.zeros(2, *centre.shape, dtype=torch.float64)

    def add(self, runs: Tensor) -> None:
        offsets = runs - self.centre
        self._sums += torch.stack((offsets.sum(0), offsets.square_().sum(0))).cpu()
        self.count += len(runs)

    @property
    def drift(self) -> Tensor:
        """The difference between the mean and the centre."""
        return self._sums[0] / self.count

    @property
    def variance(self) -> Tensor:
        """The unbiased variance, which divides by the number of runs minus one."""
        return (self._sums[1] - self._sums[0] * self.drift).clamp_(min=0) / (self.count - 1)
