"""One contender's models, a seed each, trained as one batch."""

from collections.abc import Iterable
from math import cos, log, pi
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn import functional as F
from torch.nn.utils import parameters_to_vector
from torch.optim.adamw import adamw

from pyllm_core.nn import LanguageModel, Probe
from pyllm_core.nn.probe import Dropout
from pyllm_core.nn.streams import Stream
from pyllm_core.spec import ModelConfig
from pyllm_core.spec.race import RaceConfig
from pyllm_core.training.corpus import Split

_ADAMW: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.01,
    "amsgrad": False,
    "maximize": False,
}

DIVERGED = 4 * log(256)
"""A loss above this, four times that of guessing, or one that is not a number."""


def schedule(step: int, steps: int) -> float:
    """The share of the learning rate: up over the first twentieth, then a cosine down to a tenth."""
    return min(1, (step + 1) / max(1, steps // 20)) * (0.55 + 0.45 * cos(pi * step / steps))


def precision(config: RaceConfig, device: str) -> torch.dtype:
    """Passes run in bfloat16 on a CPU that has instructions for it. Weights and AdamW's state stay in float32."""
    if config.dtype != "auto":
        return torch.float32 if config.dtype == "float32" else torch.bfloat16
    return torch.bfloat16 if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def _named(model: LanguageModel, flat: Tensor) -> dict[str, Tensor]:
    like = dict(model.named_parameters())
    pieces = flat.split([tensor.numel() for tensor in like.values()], -1)
    return {name: piece.unflatten(-1, like[name].shape) for name, piece in zip(like, pieces, strict=True)}


def restored(config: ModelConfig, weights: Tensor) -> LanguageModel:
    """A model on the given row of a team's weights."""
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
        return x * mask / (1 - layer.p) if layer.p and (mask := next(self.masks, None)) is not None else x


class Scores(NamedTuple):
    """For each seed, on the held-out text: loss in nats a byte, and how quiet the FFNs are.

    `silent` is the share of activations whose input is not positive, which for ReLU are its zeros. `dead` is the
    share of units that are silent on every token.
    """

    held_out: Tensor
    silent: Tensor
    dead: Tensor


class Team:
    """Seed k starts from the same weights wherever shapes agree, and sees the same batches, in every team."""

    def __init__(self, model: ModelConfig, config: RaceConfig, text: Split, seed: int, device: str) -> None:
        self.config, self.text, self.device, self.dtype = config, text, device, precision(config, device)
        self.model, seeds = LanguageModel(model, device="meta"), range(seed, seed + config.seeds)
        # One row for each seed: a single cast and a single optimiser step then serve every tensor.
        rows = [parameters_to_vector(LanguageModel(model, seed=each).parameters()).detach() for each in seeds]
        self.weights = torch.stack(rows).to(device).requires_grad_()
        self.moments, self.adam_step = (
            torch.zeros(2, *self.weights.shape, device=device),
            torch.zeros((), device=device),
        )
        self.batches, self.masks = ([Stream(each, name) for each in seeds] for name in ("batches", "dropout"))
        self.step = 0

    def next_batch(self) -> Tensor:
        """(seeds, batch, tokens + 1)"""
        room, steps = len(self.text.train) - self.config.tokens, torch.arange(self.config.tokens + 1)
        starts = torch.stack([stream.integers(self.config.batch, room) for stream in self.batches])
        return self.text.train[starts[..., None] + steps].to(self.device).long()

    def train(self) -> Tensor:
        """Take one step, and return each seed's loss."""
        windows, block = self.next_batch(), self.model.config.block
        count, shape = (
            2 * len(self.model.blocks) * bool(block.dropout.rate),
            (self.config.batch, self.config.tokens, block.n_embed),
        )
        masks = torch.stack([stream.keep(count, shape, block.dropout.rate) for stream in self.masks])
        losses, _pre = self._losses(windows, masks.to(self.device, self.dtype))
        gradients = list(torch.autograd.grad(losses.sum(), self.weights))
        first, second = self.moments
        rate = self.config.lr * schedule(self.step, self.config.steps)
        # The function and not the class, whose first use spends most of a second importing the compiler.
        adamw(
            [self.weights.detach()], gradients, [first], [second], [], [self.adam_step], fused=True, lr=rate, **_ADAMW
        )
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
