"""The stacks that the Depth page overlays, and its ready experiments."""

from typing import Any

from pyllm_core.experiments import through_depth
from pyllm_core.experiments.depth import Depth
from pyllm_core.spec import Setup
from pyllm_ui import labels
from pyllm_ui.compute import run
from pyllm_ui.language import N_, _
from pyllm_ui.state import State

_OVERLAYS = {
    "residual": {True: N_("With residuals"), False: N_("Without residuals")},
    "normed": {True: N_("With norms"), False: N_("Without norms")},
    "norm_place": labels.VALUES["norm_place"],
    "init": labels.VALUES["init"],
}
VANISHING = {"ffn": "relu", "ffn_bias": False, "normed": False, "overlay": "residual"}
PLACEMENT = {"ffn": "relu", "init": "xavier", "overlay": "norm_place"}
READY: dict[str, dict[str, Any]] = {
    N_("Vanishing"): VANISHING,
    N_("Exploding"): {"ffn": "relu", "normed": False, "overlay": "init"},
    N_("Pre-norm or post-norm"): PLACEMENT,
}


def overlaid(state: State) -> dict[str, Depth]:
    """One stack for each value of the overlaid option, by its label."""
    options, key = state.options(), state.deep.overlay
    each = {_(label): options | {key: value} for value, label in _OVERLAYS.get(key, {}).items()} or {
        _("Your stack"): options
    }
    return {name: run(through_depth, own["depth"], own["normed"], setup=Setup.pick(own)) for name, own in each.items()}
