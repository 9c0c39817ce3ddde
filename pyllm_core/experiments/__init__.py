"""One function for each question: a `Setup` goes in, and a small immutable result comes out."""

from pyllm_core.experiments.activity import ffn_activity
from pyllm_core.experiments.affine_fit import linearity
from pyllm_core.experiments.comparison import contrast, variant_profiles
from pyllm_core.experiments.curves import curve, evaluate, gate_map, lowest_point
from pyllm_core.experiments.dead_units import sparsity
from pyllm_core.experiments.depth import through_depth
from pyllm_core.experiments.dropout import convergence, dropout_variance, rate_sweep
from pyllm_core.experiments.infrastructure.devices import available_devices, choose_device
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.mixing import attention_maps, perturb
from pyllm_core.experiments.overflow import first_overflow
from pyllm_core.experiments.routing import routing
from pyllm_core.experiments.sites import site_check
from pyllm_core.experiments.stages import block_stages, branches
from pyllm_core.experiments.timing import forward_time

__all__ = [
    "attention_maps",
    "available_devices",
    "block_stages",
    "branches",
    "choose_device",
    "contrast",
    "convergence",
    "curve",
    "dropout_variance",
    "evaluate",
    "ffn_activity",
    "first_overflow",
    "forward_time",
    "gate_map",
    "linearity",
    "lowest_point",
    "perturb",
    "prepare",
    "rate_sweep",
    "routing",
    "site_check",
    "sparsity",
    "through_depth",
    "variant_profiles",
]
