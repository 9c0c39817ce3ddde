"""Probes that run a block in eval mode, and that record its tensors."""

from collections.abc import Mapping

from torch import Tensor

from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.nn.norms import widen
from pyllm_core.nn.runtime.probe import Dropout, Probe


class Eval(Probe):
    """Switches dropout off for one pass, whatever mode the module is in."""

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
