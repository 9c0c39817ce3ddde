"""Model families as data: for each of our options, a constant or the config.json key that sets it.

Defaults and meanings are those of transformers 5.27, against which the tests count every family.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Key(NamedTuple):
    """A key, with its default and any other name that it goes by. A `nullable` one may be null."""

    name: str
    default: Any = None
    alias: str | None = None
    nullable: bool = False


Read = Callable[[Key], Any]


class Family(NamedTuple):
    """How to read one model type. Each of its options is a constant, a `Key`, or a function of other keys.

    `only` holds keys whose other values would change the count in a way that we cannot describe.
    `quirks` says, in the same three forms, whether the block has each trait that changes no count.
    `rope_base` and `rope_share` are the top-level keys for RoPE's base and for the share of a head that it turns.
    `rope_layers` names the kind of layer whose RoPE we take, where a file has settings for each kind.
    """

    options: dict[str, Any]
    gated: bool = True
    only: tuple[Key, ...] = ()
    quirks: dict[str, Any] = {}  # noqa: RUF012
    rope_base: Key = Key("rope_theta", 10_000.0)
    rope_share: Key | None = None
    rope_layers: str | None = None


def _sizes(d: int, layers: int, heads: int, hidden: int, vocab: int, tied: bool = False) -> dict[str, Any]:
    return {
        "n_embed": Key("hidden_size", d),
        "layers": Key("num_hidden_layers", layers),
        "heads": Key("num_attention_heads", heads),
        "hidden": Key("intermediate_size", hidden),
        "vocab": Key("vocab_size", vocab),
        "tied": Key("tie_word_embeddings", tied),
        "positions": 0,
        "rope": True,
        "drop_attn_weights": Key("attention_dropout", 0.0, nullable=True),
        "dropout": 0.0,
    }


def _llama(
    *sizes: int, kv: int | None, head: int | None = None, eps: float = 1e-6, tied: bool = False
) -> dict[str, Any]:
    d, layers, heads, hidden, vocab = sizes
    return _sizes(d, layers, heads, hidden, vocab, tied) | {
        "kv_heads": Key("num_key_value_heads", kv, nullable=True),
        "head_size": Key("head_dim", head, nullable=True),
        "norm_eps": Key("rms_norm_eps", eps),
        "activation": Key("hidden_act", "silu"),
    }


def _gpt(d: int, layers: int, heads: int, vocab: int, tied: bool, dropout: float) -> dict[str, Any]:
    return {
        "n_embed": Key("n_embd", d, "hidden_size"),
        "layers": Key("n_layer", layers, "num_hidden_layers"),
        "heads": Key("n_head", heads, "num_attention_heads"),
        "hidden": Key("n_inner"),
        "vocab": Key("vocab_size", vocab),
        "tied": Key("tie_word_embeddings", tied),
        "activation": Key("activation_function", "gelu_new"),
        "norm": "layernorm",
        "norm_eps": Key("layer_norm_epsilon", 1e-5),
        "dropout": Key("resid_pdrop", dropout),
        "drop_attn_weights": Key("attn_pdrop", dropout),
    }


def _biases(default: bool, key: str = "attention_bias") -> dict[str, Key]:
    return dict.fromkeys(("qkv_bias", "out_bias"), Key(key, default))


def _window(
    size: int | None, slides: Callable[[Read, int], bool] | None = None, switched: bool = False
) -> dict[str, Any]:
    """Return the rules for a sliding window.

    `slides` tells which layers use it in a file with no `layer_types`. Without it, all layers do.
    """

    def window(read: Read) -> Any:
        on = not switched or read(Key("use_sliding_window", False))
        return read(Key("sliding_window", size, nullable=True)) or None if on else None

    def pattern(read: Read) -> Callable[[int], bool]:
        kinds = read(Key("layer_types", [], nullable=True)) if slides else None
        if kinds:
            return lambda layer: kinds[layer : layer + 1] != ["sliding_attention"]
        return lambda layer: slides is not None and not slides(read, layer)

    return {"window": window, "full_layers": pattern}


def _alternate(_read: Read, layer: int) -> bool:
    return layer % 2 == 0


def _gemma3_slides(read: Read, layer: int) -> bool:
    return bool((layer + 1) % (read(Key("sliding_window_pattern", 6)) or 1))


def _late(read: Read, layer: int) -> bool:
    return bool(layer >= read(Key("max_window_layers", 28)))


def _qwen_dense(read: Read) -> Callable[[int], bool]:
    listed, step = read(Key("mlp_only_layers", [], nullable=True)) or [], read(Key("decoder_sparse_step", 1)) or 1
    numbers = {each for each in listed if isinstance(each, int)}
    return lambda layer: layer in numbers or (layer + 1) % step != 0


def _experts(count: Key, top_k: int, hidden: int | None = None, dense_hidden: int | None = None) -> dict[str, Any]:
    widths = {"hidden": Key("moe_intermediate_size", hidden), "dense_hidden": Key("intermediate_size", dense_hidden)}
    return {"experts": count, "top_k": Key("num_experts_per_tok", top_k)} | (widths if hidden else {})


def _either(key: Key, yes: str, no: str) -> Callable[[Read], str]:
    return lambda read: yes if read(key) else no


def _opt_embedding(read: Read) -> Any:
    d, size = read(Key("hidden_size", 768)), read(Key("word_embed_proj_dim"))
    return None if size == d else size


def _gemma_activation(read: Read) -> Any:
    """Read the activation. The first Gemma files say "gelu" and mean its tanh form."""
    name = read(Key("hidden_act", "gelu_pytorch_tanh"))
    return "gelu_pytorch_tanh" if name == "gelu" else name


def _gemma_scale(read: Read) -> bool:
    return bool(read(Key("query_pre_attn_scalar", 256.0)) != read(Key("head_dim", 256)))


_LAYERNORM = {"norm": "layernorm", "norm_eps": Key("layer_norm_eps", 1e-5)}
_BIASED = {"qkv_bias": True, "out_bias": True}
_QWEN = (4096, 32, 32, 22_016, 151_936)
_QWEN_MOE = {"dense_layers": _qwen_dense, "top_k_norm": Key("norm_topk_prob", False)}
_GEMMA = {"wiring": "sandwich", "activation": Key("hidden_activation", "gelu_pytorch_tanh")} | _biases(False)
_CAUSAL = (Key("use_bidirectional_attention", False, nullable=True),)
_GLM = _llama(4096, 40, 32, 13_696, 151_552, kv=2, head=128, eps=1.5625e-7) | {"qkv_bias": Key("attention_bias", True)}
_HALF_PAIRED = {"partial_rope": True, "paired_rope": True}

FAMILIES: dict[str, Family] = {
    "gpt2": Family(
        _gpt(768, 12, 12, 50_257, True, 0.1) | _BIASED
        | {"positions": Key("n_positions", 1024, "max_position_embeddings")},
        gated=False,
        only=(Key("add_cross_attention", False),),
        quirks={
            "score_scale": lambda read: read(Key("scale_attn_by_inverse_layer_idx", False))
            or not read(Key("scale_attn_weights", True))
        },
    ),
    "gptj": Family(
        _gpt(4096, 28, 16, 50_400, False, 0.0)
        | {"positions": 0, "rope": True, "wiring": "one_norm", "head_bias": True},
        gated=False,
        quirks=_HALF_PAIRED,
    ),
    "gpt_neox": Family(
        _sizes(6144, 44, 64, 24_576, 50_432) | _LAYERNORM | _biases(True) | {
            "activation": Key("hidden_act", "gelu"),
            "dropout": Key("hidden_dropout", 0.0),
            "wiring": _either(Key("use_parallel_residual", True), "parallel", "usual"),
        },
        gated=False,
        rope_base=Key("rotary_emb_base", 10_000.0),
        rope_share=Key("rotary_pct", 0.25),
    ),
    "opt": Family(
        _sizes(768, 12, 12, 0, 50_272, tied=True) | _biases(True, "enable_bias") | {
            "hidden": Key("ffn_dim", 3072),
            "ffn_bias": Key("enable_bias", True),
            "activation": Key("activation_function", "relu"),
            "norm": "layernorm",
            "norm_eps": 1e-5,
            "norm_place": _either(Key("do_layer_norm_before", True), "pre", "post"),
            "rope": False,
            "positions": lambda read: read(Key("max_position_embeddings", 2048)) + 2,
            "embed_size": _opt_embedding,
            "dropout": Key("dropout", 0.1),
        },
        gated=False,
        only=(Key("layer_norm_elementwise_affine", True), Key("_remove_final_layer_norm", False)),
    ),
    "llama": Family(
        _llama(4096, 32, 32, 11_008, 32_000, kv=None) | _biases(False) | {"ffn_bias": Key("mlp_bias", False)}
    ),
    "mistral": Family(_llama(4096, 32, 32, 14_336, 32_000, kv=8) | _window(4096, lambda _read, _layer: True)),
    "mixtral": Family(
        _llama(4096, 32, 32, 14_336, 32_000, kv=8, eps=1e-5) | _window(None)
        | _experts(Key("num_local_experts", 8, "num_experts"), 2),
        rope_base=Key("rope_theta", 1e6),
    ),
    "qwen2": Family(_llama(*_QWEN, kv=32) | _window(4096, _late, switched=True) | {"qkv_bias": True}),
    "qwen3": Family(
        _llama(*_QWEN, kv=32, head=128) | _window(4096, _late, switched=True) | _biases(False) | {"qk_norm": "head"}
    ),
    "qwen2_moe": Family(
        _llama(2048, 24, 16, 0, 151_936, kv=16) | _experts(Key("num_experts", 60), 4, 1408, 5632) | _QWEN_MOE
        | _window(4096, lambda read, layer: layer % 2 == 0 and not _late(read, layer), switched=True)
        | {"qkv_bias": Key("qkv_bias", True), "shared_gate": True}
        | {"shared_hidden": Key("shared_expert_intermediate_size", 5632)}
    ),
    "qwen3_moe": Family(
        _llama(2048, 24, 32, 0, 151_936, kv=4) | _experts(Key("num_experts", 128, "num_local_experts"), 8, 768, 6144)
        | _QWEN_MOE | _window(4096, switched=True) | _biases(False) | {"qk_norm": "head"}
    ),
    "gemma": Family(
        _llama(3072, 28, 16, 24_576, 256_000, kv=16, head=256, tied=True) | _biases(False)
        | {"activation": _gemma_activation},
        only=_CAUSAL,
    ),
    "gemma2": Family(
        _llama(2304, 26, 8, 9216, 256_000, kv=4, head=256, tied=True) | _GEMMA | _window(4096, _alternate),
        only=_CAUSAL,
        quirks={"softcap": Key("attn_logit_softcapping", 50.0, nullable=True), "score_scale": _gemma_scale},
    ),
    "gemma3_text": Family(
        _llama(2304, 26, 8, 9216, 262_208, kv=4, head=256, tied=True) | _GEMMA | _window(4096, _gemma3_slides)
        | {"qk_norm": "head"},
        only=_CAUSAL,
        rope_base=Key("rope_local_base_freq", 10_000.0),
        rope_layers="sliding_attention",
        quirks={"score_scale": _gemma_scale},
    ),
    "phi": Family(
        _llama(2048, 24, 32, 8192, 51_200, kv=None) | _LAYERNORM | _BIASED | {
            "activation": Key("hidden_act", "gelu_new"),
            "qk_norm": _either(Key("qk_layernorm", False), "head", "off"),
            "dropout": Key("resid_pdrop", 0.0),
            "wiring": "one_norm",
            "head_bias": True,
        },
        gated=False,
        rope_share=Key("partial_rotary_factor", 0.5),
    ),
    "phi3": Family(
        _llama(3072, 32, 32, 8192, 32_064, kv=None, eps=1e-5) | _window(None) | {"dropout": Key("resid_pdrop", 0.0)},
        rope_share=Key("partial_rotary_factor", 1.0),
    ),
    "glm": Family(_GLM, quirks=_HALF_PAIRED),
    "glm4": Family(_GLM | {"wiring": "sandwich"}, quirks=_HALF_PAIRED),
    "olmo2": Family(
        _llama(4096, 32, 32, 11_008, 50_304, kv=None, eps=1e-5) | _biases(False)
        | {"qk_norm": "all", "wiring": "output_norm"}
    ),
    "deepseek_v3": Family(
        _llama(7168, 61, 128, 0, 129_280, kv=None) | _biases(False)
        | _experts(Key("n_routed_experts", 256, "num_local_experts"), 8, 2048, 18_432) | {
            "kv_heads": None,
            "head_size": Key("qk_nope_head_dim", 128),
            "rope_size": Key("qk_rope_head_dim", 64),
            "value_size": Key("v_head_dim", 128),
            "kv_rank": Key("kv_lora_rank", 512),
            "q_rank": Key("q_lora_rank", 1536, nullable=True),
            "shared_hidden": lambda read: read(Key("n_shared_experts", 1)) * read(Key("moe_intermediate_size", 2048)),
            "dense_layers": lambda read: lambda layer: layer < read(Key("first_k_dense_replace", 3)),
        },
        only=(Key("moe_layer_freq", 1),),
        quirks={"sigmoid_router": True},
    ),
    "gpt_oss": Family(
        _llama(2880, 36, 64, 2880, 201_088, kv=8, head=64, eps=1e-5) | _biases(True) | _window(128, _alternate)
        | _experts(Key("num_local_experts", 128, "num_experts"), 4)
        | {"ffn_bias": True, "router_bias": True, "sinks": True, "activation": "silu"},
        rope_base=Key("rope_theta", 150_000.0),
        quirks={"clamp": True, "rope_scaling": True},
    ),
}  # fmt: skip
