"""The keyword options of the modules, typed so that an editor completes them.

`pyllm_core.spec.config` has their defaults, ranges and checks, and a test holds these names and types to it.
"""

from typing import TypedDict

from torch import dtype
from torch.types import Device

from pyllm_core.spec.config import InitScheme, NormKind, NormPlace, QKNorm
from pyllm_core.spec.variants import VariantName


class Placement(TypedDict):
    device: Device
    dtype: dtype | None


class AttentionOptions(TypedDict, total=False):
    kv_heads: int | None
    head_size: int | None
    qkv_bias: bool
    out_bias: bool
    rope: bool
    rope_base: float
    rope_stretch: float
    qk_norm: QKNorm
    window: int | None


class FFNOptions(TypedDict, total=False):
    ffn: VariantName
    multiple_of: int
    hidden: int | None
    ffn_bias: bool | None
    experts: int
    top_k: int
    top_k_norm: bool
    shared_hidden: int | None


class BlockOptions(AttentionOptions, FFNOptions, total=False):
    expansion: float
    norm: NormKind
    norm_place: NormPlace
    norm_eps: float
    residual: bool
    init: InitScheme
    init_scale: float
    drop_attn_weights: bool | float
    drop_attn_branch: bool | float
    drop_ffn_hidden: bool | float
    drop_ffn_output: bool | float
    drop_ffn_branch: bool | float
