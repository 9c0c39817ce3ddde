"""Many training-mode passes over the same weights and input, batched."""

from collections.abc import Iterator, Mapping

import torch
from torch import Tensor

from pyllm_core.experiments.sampling import chunks
from pyllm_core.experiments.subject import Eval, Subject
from pyllm_core.nn.norms import widen
from pyllm_core.nn.probe import Dropout
from pyllm_core.nn.streams import Stream
from pyllm_core.spec import Setup
from pyllm_core.spec.config import Site


class Masks(Eval):
    """Training mode for `runs` runs at once.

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


def train_outputs(setup: Setup, subject: Subject, masks: Masks, runs: int) -> Iterator[Tensor]:
    """The block's outputs, (runs, batch, tokens, n_embed), a chunk at a time."""
    block, x = subject.block, subject.x
    shared = None if "attn_weights" in masks.rates else block.attend(x, subject.mask, masks)
    for masks.runs in chunks(setup, runs):
        attn_out = block.attend(x, subject.mask, masks) if shared is None else shared
        yield block.finish(x, attn_out, masks).expand(masks.runs, *x.shape)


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
        """The mean less the centre."""
        return self._sums[0] / self.count

    @property
    def variance(self) -> Tensor:
        """Unbiased: divided by the number of runs less one."""
        return (self._sums[1] - self._sums[0] * self.drift).clamp_(min=0) / (self.count - 1)
