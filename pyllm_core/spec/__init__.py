"""Configs, the FFN variant table, presets, counts and costs. Nothing here imports torch."""

from pyllm_core.spec.config import SITES, BlockConfig, ModelConfig, RunConfig, Setup
from pyllm_core.spec.costs import Cost, estimate, scale_down
from pyllm_core.spec.counts import (
    Part,
    active,
    at_budget,
    block_parts,
    by_component,
    ffn_share,
    gated_budget,
    model_parts,
    total,
)
from pyllm_core.spec.importing import from_config_json
from pyllm_core.spec.locating import find_model
from pyllm_core.spec.presets import PRESETS
from pyllm_core.spec.refusal import Refusal
from pyllm_core.spec.sizing import (
    block_flops,
    forward_flops,
    inference_memory,
    kv_cache,
    summary,
    summed,
    training_memory,
)
from pyllm_core.spec.variants import VARIANTS, width_steps

__all__ = [
    "PRESETS",
    "SITES",
    "VARIANTS",
    "BlockConfig",
    "Cost",
    "ModelConfig",
    "Part",
    "Refusal",
    "RunConfig",
    "Setup",
    "active",
    "at_budget",
    "block_flops",
    "block_parts",
    "by_component",
    "estimate",
    "ffn_share",
    "find_model",
    "forward_flops",
    "from_config_json",
    "gated_budget",
    "inference_memory",
    "kv_cache",
    "model_parts",
    "scale_down",
    "summary",
    "summed",
    "total",
    "training_memory",
    "width_steps",
]
