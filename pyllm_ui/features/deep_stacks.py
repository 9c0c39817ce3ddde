"""The stacks that the Depth page overlays, and its ready experiments."""

from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np

from pyllm_core.experiments import through_depth
from pyllm_core.experiments.depth import Depth, Fate
from pyllm_core.spec import Setup
from pyllm_core.text.formats import number
from pyllm_core.text.translation import N_, _
from pyllm_ui.state import schema
from pyllm_ui.state.schema import DEFAULTS, State
from pyllm_ui.widgets.running import run
from pyllm_ui.widgets.scaling import Demand

_OVERLAYS: dict[str, Mapping[Any, str]] = {
    "residual": {True: N_("With residuals"), False: N_("Without residuals")},
    "normed": {True: N_("With norms"), False: N_("Without norms")},
    "norm_place": schema.declared("norm_place").names,
    "init": schema.declared("init").names,
}
VANISHING = {"ffn": "relu", "ffn_bias": False, "normed": False, "overlay": "residual"}
PLACEMENT = {"ffn": "relu", "init": "xavier", "overlay": "norm_place"}
READY: dict[str, dict[str, Any]] = {
    N_("Vanishing"): VANISHING,
    N_("Exploding"): {"ffn": "relu", "normed": False, "overlay": "init"},
    N_("Pre-norm or post-norm"): PLACEMENT,
}
# Whatever any of them sets, and whatever else would spoil their effect.
_RESET = {key for changes in READY.values() for key in changes} | {
    "init_scale", "norm_place", "residual", "qkv_bias", "out_bias",
}  # fmt: skip


def ready(title: str) -> dict[str, Any]:
    """Return all that a ready experiment sets, so that nothing is left over from the one before it."""
    return {key: DEFAULTS[key] for key in _RESET} | READY[title]


def overlaid(state: State, demand: Demand | None = None) -> dict[str, Depth]:
    """Run one stack for each value of the overlaid option, and return them by their labels."""
    options, key = state.options(), state.deep_stack.overlay
    if key in _OVERLAYS:
        stacks = {_(label): options | {key: value} for value, label in _OVERLAYS[key].items()}
    else:
        stacks = {_("Your stack"): options}
    return {
        name: run(through_depth, Setup.pick(own), own["depth"], own["normed"], demand=demand)
        for name, own in stacks.items()
    }


_FATES: dict[Fate, str] = {
    "overflows": N_("The signal explodes until it overflows {dtype} at block {block}."),
    "underflows": N_("The signal vanishes: from block {block} on it is exactly 0 in {dtype}."),
    "explodes": N_("The signal explodes, from RMS {first} to {last}."),
    "vanishes": N_("The signal vanishes, from RMS {first} to {last}."),
    "grows": N_("The signal grows, from RMS {first} to {last}."),
    "shrinks": N_("The signal shrinks, from RMS {first} to {last}."),
    "holds": N_("The signal keeps about its size, from RMS {first} to {last}."),
}


def _gradients(stack: Depth, dtype: str) -> str:
    if stack.fate == "overflows":
        return _("After that, no gradient can be computed.")
    if not np.isfinite(stack.gradient).all():
        block = np.flatnonzero(~np.isfinite(stack.gradient))[-1] + 1
        return _("On the way back, the gradient overflows {dtype} at block {block}.", dtype=dtype, block=block)
    if not stack.gradient.any():
        return _("Every block's gradient is 0, so the stack cannot learn.")
    first, last = stack.gradient[0], stack.gradient[-1]
    if first < last / 100:
        message = N_("On the way back the gradient vanishes, from {last} at the last block to {first} at the first.")
    elif first > last * 100:
        message = N_("On the way back the gradient explodes, from {last} at the last block to {first} at the first.")
    else:
        message = N_("The gradient's norm is {first} at the first block and {last} at the last.")
    return _(message, first=number(first), last=number(last))


def what_happened(name: str, stack: Depth, dtype: str) -> str:
    """Say what becomes of one stack's signal and of its gradient."""
    first, last = number(stack.stream[0]), number(stack.stream[-1])
    signal = _(_FATES[stack.fate], first=first, last=last, block=stack.dies_at, dtype=dtype)
    return _("**{name}.** {signal} {gradient}", name=name, signal=signal, gradient=_gradients(stack, dtype))


def placement_remark(pre: Depth, post: Depth) -> str | None:
    """Explain the usual contrast between the two placements, where these stacks show it."""
    if not 0 < 1.5 * pre.gradient[-1] < post.gradient[-1] < inf or pre.fate != "grows":
        return None
    return _(
        "Under post-norm the last block's gradient is {times:.1f} times as large. Pre-norm's growing stream makes "
        "each late block matter less, which is why it trains more easily without a warm-up.",
        times=post.gradient[-1] / pre.gradient[-1],
    )
