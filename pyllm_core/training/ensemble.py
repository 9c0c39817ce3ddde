"""Trains one contender's models, one for each seed, as one batch."""

from collections.abc import Iterable
from math import cos, log, pi
from typing import NamedTuple

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn import functional as F
from torch.nn.utils import parameters_to_vector

from pyllm_core.nn import LanguageModel, Probe
from pyllm_core.nn.runtime.probe import Dropout
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import ModelConfig
from pyllm_core.spec.race import RaceConfig
from pyllm_core.torch_internals import adamw_step
from pyllm_core.training.corpus import Split

DIVERGED = 4 * log(256)
"""A loss above this, four times that of guessing, or one that is not a number."""


def schedule(step: int, steps: int) -> float:
    """Return the factor on the learning rate. It rises over the first 5% of steps, then falls along a cosine to 0.1."""
    return min(1, (step + 1) / max(1, steps // 20)) * (0.55 + 0.45 * cos(pi * step / steps))


def precision(config: RaceConfig, device: str) -> torch.dtype:
    """Return the type that passes run in: by default bfloat16, where a CPU has instructions for it."""
    if config.dtype != "auto":
        return torch.float32 if config.dtype == "float32" else torch.bfloat16
    has_instructions = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if has_instructions else torch.float32


def _named(model: LanguageModel, flat: Tensor) -> dict[str, Tensor]:
    like = dict(model.named_parameters())
    pieces = flat.split([tensor.numel() for tensor in like.values()], -1)
    return {name: piece.unflatten(-1, like[name].shape) for name, piece in zip(like, pieces, strict=True)}


def restored(config: ModelConfig, weights: Tensor) -> LanguageModel:
    """Return a model that has one row of an ensemble's weights."""
    model = LanguageModel(config, device="meta")
    model.load_state_dict(_named(model, weights), assign=True)
    return model.eval().requires_grad_(False)


class _Pass(Probe):
    """Applies the given masks, one for each active dropout, and keeps the inputs of the activations."""

    def __init__(self, masks: Iterable[Tensor] = ()) -> None:
        self.masks = iter(masks)
        self.pre: list[Tensor] = []

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name == "mlp_pre":
            self.pre.append(x)
        return x

    def drop(self, layer: Dropout, x: Tensor) -> Tensor:
        mask = next(self.masks, None) if layer.p else None
        return x if mask is None else x * mask / (1 - layer.p)


class Scores(NamedTuple):
    """Each seed's loss on the held-out text, in nats per byte, and how sparse its FFNs are there.

    `silent` is the share of activations whose input is not positive, which for ReLU are its zeros. `dead` is the
    share of units that are silent on every token.
    """

    held_out: Tensor
    silent: Tensor
    dead: Tensor


class SeedEnsemble:
    """Copies of one model that differ in their seed. Their weights and AdamW's state are float32.

    In every ensemble, seed k sees the same batches, and starts from the same weights wherever shapes agree.
    """

    def __init__(self, model: ModelConfig, config: RaceConfig, text: Split, seed: int, device: str) -> None:
        self.config, self.text, self.device, self.dtype = config, text, device, precision(config, device)
        self.model, seeds = LanguageModel(model, device="meta"), range(seed, seed + config.seeds)
        # One row for each seed: a single cast and a single optimiser step then serve every tensor.
        rows = [parameters_to_vector(LanguageModel(model, seed=each).parameters()).detach() for each in seeds]
        self.weights = torch.stack(rows).to(device).requires_grad_()
        self.moments = torch.zeros(2, *self.weights.shape, device=device)
        self.adam_step = torch.zeros((), device=device)
        self.batches, self.masks = ([Stream(each, name) for each in seeds] for name in ("batches", "dropout"))
        self.step = 0

    def next_batch(self) -> Tensor:
        """Return random windows of the training text, with the shape (seeds, batch, tokens + 1)."""
        room, steps = len(self.text.train) - self.config.tokens, torch.arange(self.config.tokens + 1)
        starts = torch.stack([stream.integers(self.config.batch, room) for stream in self.batches])
        return self.text.train[starts[..., None] + steps].to(self.device).long()

    def train(self) -> Tensor:
        """Take one step, and return each seed's loss."""
        windows, block = self.next_batch(), self.model.config.block
        count = 2 * len(self.model.blocks) if block.dropout.rate else 0
        shape = (self.config.batch, self.config.tokens, block.n_embed)
        masks = torch.stack([stream.keep(count, shape, block.dropout.rate) for stream in self.masks])
        losses, _pre = self._losses(windows, masks.to(self.device, self.dtype))
        (gradient,) = torch.autograd.grad(losses.sum(), self.weights)
        rate = self.config.lr * schedule(self.step, self.config.steps)
        adamw_step(self.weights.detach(), gradient, self.moments, self.adam_step, rate)
        self.step += 1
        return losses.detach()

    @torch.no_grad()
    def score(self) -> Scores:
        losses, positive = [], []
        # With nothing kept for a backward pass, twice the batch stays within the memory that training takes.
        for windows in self.text.held_out.to(self.device).long().split(2 * self.config.batch):
            loss, pre = self._losses(windows.expand(self.config.seeds, -1, -1), torch.empty(self.config.seeds, 0))
            losses.append(loss * len(windows))
            positive.append(torch.cat([each.sign().clamp_(min=0).sum((1, 2), dtype=torch.float32) for each in pre], -1))
        windows_seen, fired = len(self.text.held_out), torch.stack(positive).sum(0)
        silent = 1 - fired.mean(-1) / (windows_seen * self.config.tokens)
        return Scores(torch.stack(losses).sum(0) / windows_seen, silent, (fired == 0).float().mean(-1))

    def _losses(self, windows: Tensor, masks: Tensor) -> tuple[Tensor, list[Tensor]]:
        def one_seed(weights: dict[str, Tensor], ids: Tensor, own_masks: Tensor) -> tuple[Tensor, list[Tensor]]:
            probe = _Pass(own_masks.unbind() if len(own_masks) else ())
            return functional_call(self.model, weights, (ids,), {"probe": probe}, tie_weights=False), probe.pre

        logits, pre = torch.vmap(one_seed)(_named(self.model, self.weights.to(self.dtype)), windows[..., :-1], masks)
        each = F.cross_entropy(logits.flatten(0, 2), windows[..., 1:].flatten(), reduction="none").float()
        return each.view(len(windows), -1).mean(1), pre
