"""How a caller watches or steers one forward pass.

A probe is an argument of `forward`, not a hook on the module, so callers can share a module safely.
"""

from torch import Tensor, nn

from pyllm_core.spec.config import Site


class Dropout(nn.Dropout):
    """torch's dropout, with the name of its place in the block."""

    def __init__(self, site: Site, p: float) -> None:
        super().__init__(p)
        self.site = site


class Probe:
    """Changes nothing. Subclasses record or replace the named tensors, or bring their own dropout masks."""

    def __call__(self, name: str, x: Tensor) -> Tensor:
        return x

    def drop(self, layer: Dropout, x: Tensor) -> Tensor:
        return layer.forward(x)


PLAIN = Probe()
