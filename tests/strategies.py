from hypothesis import strategies as st

from pyllm_core.spec import SITES, VARIANTS, BlockConfig
from pyllm_core.spec.repair import repair

small = st.integers(1, 24)
BLOCK_OPTIONS = {
    "n_embed": st.integers(1, 48),
    "heads": st.integers(1, 8),
    "kv_heads": st.none() | st.integers(1, 4),
    "head_size": st.none() | small,
    "qkv_bias": st.booleans(),
    "out_bias": st.booleans(),
    "rope": st.booleans(),
    "rope_stretch": st.sampled_from([1.0, 8.0]),
    "qk_norm": st.sampled_from(["off", "head", "all"]),
    "window": st.none() | st.integers(1, 6),
    "experts": st.just(0) | st.integers(1, 5),
    "top_k": st.integers(1, 3),
    "top_k_norm": st.booleans(),
    "shared_hidden": st.none() | small,
    "ffn": st.sampled_from(list(VARIANTS)),
    "expansion": st.floats(0.25, 8),
    "multiple_of": small,
    "hidden": st.none() | small,
    "ffn_bias": st.none() | st.booleans(),
    "norm": st.sampled_from(["rmsnorm", "layernorm"]),
    "norm_place": st.sampled_from(["pre", "post"]),
    "residual": st.booleans(),
    "init": st.sampled_from(["torch", "xavier", "kaiming", "normal"]),
    **{f"drop_{site}": st.booleans() | st.just(0.25) for site in SITES},
}
blocks = st.fixed_dictionaries(BLOCK_OPTIONS).map(lambda options: BlockConfig.of(**repair(options)))
