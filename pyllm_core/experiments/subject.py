"""The block and input that a setup describes, and the probes that watch them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import torch
from pydantic import PrivateAttr
from torch import Tensor

from pyllm_core.experiments.devices import choose_device
from pyllm_core.experiments.experiment import checkpoint
from pyllm_core.nn import Probe, TransformerBlock, create_causal_mask
from pyllm_core.nn.norms import widen
from pyllm_core.nn.probe import Dropout
from pyllm_core.nn.streams import Stream
from pyllm_core.spec import Setup


class Eval(Probe):
    """Eval mode for one pass, whatever mode the module is in."""

    def __call__(self, name: str, x: Tensor) -> Tensor:
        checkpoint()
        return x

    def drop(self, layer: Dropout, x: Tensor) -> Tensor:
        return x


class Recorder(Eval):
    """Keeps a CPU copy of each named tensor, after adding any shift given for that name."""

    def __init__(self, shifts: Mapping[str, float]) -> None:
        self.shifts = shifts
        self.tensors: dict[str, Tensor] = {}

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if shift := self.shifts.get(name):
            x = x + shift
        self.tensors[name] = widen(x).cpu()
        return super().__call__(name, x)


@dataclass(frozen=True)
class Subject:
    block: TransformerBlock
    x: Tensor
    mask: Tensor | None
    draw: Callable[[int], Tensor]
    """So many fresh sequences like those of `x`."""

    def trace(self, x: Tensor | None = None, **shifts: float) -> dict[str, Tensor]:
        """Every named tensor of one pass in eval mode, over `x` or the subject's own input."""
        recorder = Recorder(shifts)
        self.block(self.x if x is None else x, self.mask, probe=recorder)
        return recorder.tensors


class LayerSetup(Setup):
    """A setup whose weights and input are a trained model's. `layer_setup` makes one."""

    origin: str = ""
    layer: int = 0
    trained: ClassVar[bool] = True
    _subject: Callable[[], Subject] = PrivateAttr()


def seeded_input(setup: Setup) -> tuple[Tensor, Tensor | None]:
    """A standard normal input, and its mask."""
    run, device = setup.run, choose_device(setup.run)
    x = Stream(run.seed, "input").normal((run.batch, run.tokens, setup.block.n_embed), dtype=getattr(torch, run.dtype))
    return x.to(device), create_causal_mask(run.tokens, device=device) if run.causal else None


def prepare(setup: Setup) -> Subject:
    """Seeded weights and input, unless the setup brings its own."""
    if isinstance(setup, LayerSetup):
        return setup._subject()
    (x, mask), more = seeded_input(setup), Stream(setup.run.seed, "sample")
    block = TransformerBlock.from_config(setup.block, seed=setup.run.seed, device=x.device, dtype=x.dtype)
    return Subject(block, x, mask, lambda count: more.normal((count, *x.shape[1:])).to(x))
