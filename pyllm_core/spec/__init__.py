"""Configs, the FFN variant table, presets, counts and costs. Nothing here imports torch."""

from pyllm_core.spec.config import SITES, BlockConfig, ModelConfig, RunConfig, Setup
from pyllm_core.spec.costs import Cost, block_flops, estimate, scale_down
from pyllm_core.spec.counts import Part, block_parts, by_component, ffn_share, gated_budget, model_parts, total
from pyllm_core.spec.presets import PRESETS
from pyllm_core.spec.variants import VARIANTS, width_steps

__all__ = [
    "PRESETS",
    "SITES",
    "VARIANTS",
    "BlockConfig",
    "Cost",
    "ModelConfig",
    "Part",
    "RunConfig",
    "Setup",
    "block_flops",
    "block_parts",
    "by_component",
    "estimate",
    "ffn_share",
    "gated_budget",
    "model_parts",
    "scale_down",
    "total",
    "width_steps",
]
