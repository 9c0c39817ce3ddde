"""The block and input that a setup describes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from pydantic import PrivateAttr
from torch import Tensor

from pyllm_core.experiments.infrastructure.devices import choose_device
from pyllm_core.experiments.infrastructure.probes import Recorder
from pyllm_core.nn import TransformerBlock, create_causal_mask
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import Setup


@dataclass(frozen=True)
class Subject:
    """What an experiment runs: a block, its input and its mask."""

    block: TransformerBlock
    x: Tensor
    mask: Tensor | None
    draw: Callable[[int], Tensor]
    """Returns the given number of new sequences, each with the shape of one in `x`."""

    def trace(self, x: Tensor | None = None, **shifts: float) -> dict[str, Tensor]:
        """Run the block in eval mode on `x`, or on the subject's own input, and return every named tensor."""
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
    """Return a standard normal input, and its mask."""
    run, device = setup.run, choose_device(setup.run)
    x = Stream(run.seed, "input").normal((run.batch, run.tokens, setup.block.n_embed), dtype=getattr(torch, run.dtype))
    return x.to(device), create_causal_mask(run.tokens, device=device) if run.causal else None


def prepare(setup: Setup) -> Subject:
    """Build the setup's block and input from its seed, or take those of its trained layer."""
    if isinstance(setup, LayerSetup):
        return setup._subject()
    (x, mask), more = seeded_input(setup), Stream(setup.run.seed, "sample")
    block = TransformerBlock.from_config(setup.block, seed=setup.run.seed, device=x.device, dtype=x.dtype)
    return Subject(block, x, mask, lambda count: more.normal((count, *x.shape[1:])).to(x))
