"""Lets a caller watch or steer one forward pass: `block(x, mask, probe=my_probe)`.

A probe belongs to one call on one thread. Unlike a hook, it is never attached to a module, so many callers can share
a module safely.
"""

from threading import local
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from pyllm_core.spec.config import Site


class Probe:
    """Changes nothing. Subclasses record or replace the named tensors, or bring their own dropout masks."""

    def __call__(self, name: str, x: Tensor) -> Tensor:
        return x

    def drop(self, layer: "Dropout", x: Tensor) -> Tensor:
        return F.dropout(x, layer.p, layer.training)


PLAIN = Probe()


class _ThisThread(local):
    probe = PLAIN


_this_thread = _ThisThread()


def observe(name: str, x: Tensor) -> Tensor:
    """Show a tensor to the caller's probe, under a name. Without a probe, this just returns `x`."""
    return _this_thread.probe(name, x)


class Observable(nn.Module):
    """A module that can be called with `probe=`. The probe then sees this module and all that it calls."""

    def __call__(self, *args: Any, probe: Probe | None = None, **keywords: Any) -> Any:
        if probe is None:
            return super().__call__(*args, **keywords)
        outer, _this_thread.probe = _this_thread.probe, probe
        try:
            return super().__call__(*args, **keywords)
        finally:
            _this_thread.probe = outer


class Dropout(nn.Dropout):
    """torch's dropout, with the name of its site in the block. A probe may bring the mask."""

    def __init__(self, site: Site, p: float) -> None:
        super().__init__(p)
        self.site = site

    def forward(self, x: Tensor) -> Tensor:
        return _this_thread.probe.drop(self, x)
