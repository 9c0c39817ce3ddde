"""Named starting points. Links refer to them by name, so a published preset never changes."""

from typing import Any, NamedTuple

from pyllm_core.spec.config import ModelConfig, Setup
from pyllm_core.text.translation import N_


class Preset(NamedTuple):
    """A title, the options that differ from the defaults and, for a published model, its source and its total."""

    title: str
    options: dict[str, Any]
    source: str | None = None
    total: int | None = None

    @property
    def model(self) -> ModelConfig:
        return ModelConfig.pick(self.options)

    @property
    def setup(self) -> Setup:
        return Setup.pick(self.options)


def _sized(n_embed: int, heads: int, layers: int, vocab: int, **more: Any) -> dict[str, Any]:
    return {"n_embed": n_embed, "heads": heads, "layers": layers, "vocab": vocab, **more}


def _on_hub(title: str, hub_id: str, total: int, options: dict[str, Any]) -> Preset:
    return Preset(title, options, f"https://huggingface.co/{hub_id}", total)


_BIASED = {"qkv_bias": True, "out_bias": True, "norm": "layernorm", "norm_eps": 1e-5, "ffn": "gelu_tanh"}
_GPT2 = _BIASED | {"init": "normal", "drop_attn_weights": True}
_LLAMA = {"rope": True, "init": "normal", "dropout": 0.0, "positions": 0, "tied": False}
_GROUPED = _LLAMA | {"kv_heads": 8, "norm_eps": 1e-5}
_LLAMA3 = _GROUPED | {"rope_base": 500_000.0}
_NEOX = _LLAMA | _BIASED | {"wiring": "parallel", "quirks": frozenset({"partial_rope"})}
_QWEN = _LLAMA | {"rope_base": 1e6}
_GEMMA = _LLAMA | {"ffn": "geglu", "head_size": 256, "tied": True, "wiring": "sandwich"}
_TRANSFORMER_ENCODER = _sized(
    512, 8, 6, 37_000, ffn="relu", norm="layernorm", norm_place="post", init="xavier", causal=False, positions=0
)

PRESETS: dict[str, Preset] = {
    "tutorial": Preset(N_("Tutorial block"), {}),
    "tutorial-ffn": Preset(N_("Tutorial FFN"), {"n_embed": 768, "heads": 12, "ffn": "gelu"}),
    "tutorial-dropout": Preset(N_("Tutorial dropout"), {"n_embed": 128, "batch": 1, "tokens": 8}),
    "bad-init": Preset(N_("Bad init"), {"init_scale": 10.0}),
    "overflow": Preset(N_("Overflow"), {"init_scale": 80.0, "dtype": "float16"}),
    "no-residual": Preset(N_("No residual"), {"residual": False}),
    "double-dropout": Preset(N_("Double dropout"), {"drop_ffn_output": True}),
    "forgotten-dropout": Preset(N_("Forgotten dropout"), {"dropout": 0.0, "drop_ffn_output": 0.1}),
    "transformer": Preset(N_("Original Transformer"), _TRANSFORMER_ENCODER, "https://arxiv.org/abs/1706.03762"),
    "gpt2": _on_hub("GPT-2 small", "openai-community/gpt2", 124_439_808, _GPT2 | _sized(768, 12, 12, 50_257)),
    "gpt2-medium": _on_hub(
        "GPT-2 medium", "openai-community/gpt2-medium", 354_823_168, _GPT2 | _sized(1024, 16, 24, 50_257)
    ),
    "gpt2-xl": _on_hub("GPT-2 XL", "openai-community/gpt2-xl", 1_557_611_200, _GPT2 | _sized(1600, 25, 48, 50_257)),
    "pythia-70m": _on_hub(
        "Pythia-70M", "EleutherAI/pythia-70m", 70_426_624, _NEOX | _sized(512, 8, 6, 50_304, ffn="gelu")
    ),
    "gpt-neox-20b": _on_hub(
        "GPT-NeoX-20B", "EleutherAI/gpt-neox-20b", 20_554_567_680, _NEOX | _sized(6144, 64, 44, 50_432)
    ),
    "llama-7b": Preset(
        "LLaMA-7B", _LLAMA | _sized(4096, 32, 32, 32_000), "https://arxiv.org/abs/2302.13971", 6_738_415_616
    ),
    "llama-2-70b": _on_hub(
        "Llama-2-70B",
        "meta-llama/Llama-2-70b-hf",
        68_976_648_192,
        _GROUPED | _sized(8192, 64, 80, 32_000, hidden=28_672),
    ),
    "llama-3-8b": _on_hub(
        "Llama-3-8B",
        "meta-llama/Meta-Llama-3-8B",
        8_030_261_248,
        _LLAMA3 | _sized(4096, 32, 32, 128_256, hidden=14_336),
    ),
    "llama-3.1-405b": _on_hub(
        "Llama-3.1-405B",
        "meta-llama/Llama-3.1-405B",
        405_853_388_800,
        _LLAMA3 | _sized(16_384, 128, 126, 128_256, hidden=53_248, rope_stretch=8.0),
    ),
    "llama-3.2-1b": _on_hub(
        "Llama-3.2-1B",
        "meta-llama/Llama-3.2-1B-Instruct",
        1_235_814_400,
        _LLAMA3 | _sized(2048, 32, 16, 128_256, hidden=8192, rope_stretch=32.0, tied=True),
    ),
    "mistral-7b": _on_hub(
        "Mistral 7B v0.1",
        "mistralai/Mistral-7B-Instruct-v0.1",
        7_241_732_096,
        _GROUPED | _sized(4096, 32, 32, 32_000, hidden=14_336, window=4096),
    ),
    "mixtral-8x7b": _on_hub(
        "Mixtral 8x7B",
        "mistralai/Mixtral-8x7B-v0.1",
        46_702_792_704,
        _GROUPED | _sized(4096, 32, 32, 32_000, hidden=14_336, experts=8, rope_base=1e6),
    ),
    "qwen2.5-7b": _on_hub(
        "Qwen2.5-7B",
        "Qwen/Qwen2.5-7B",
        7_615_616_512,
        _QWEN | _sized(3584, 28, 28, 152_064, kv_heads=4, qkv_bias=True, hidden=18_944),
    ),
    "qwen3-8b": _on_hub(
        "Qwen3-8B",
        "Qwen/Qwen3-8B",
        8_190_735_360,
        _QWEN | _sized(4096, 32, 36, 151_936, kv_heads=8, qk_norm="head", hidden=12_288),
    ),
    "qwen3-30b-a3b": _on_hub(
        "Qwen3-30B-A3B",
        "Qwen/Qwen3-30B-A3B",
        30_532_122_624,
        _QWEN
        | _sized(2048, 32, 48, 151_936, kv_heads=4, head_size=128, qk_norm="head")
        | {"hidden": 768, "experts": 128, "top_k": 8},
    ),
    "gemma-2-2b": _on_hub(
        "Gemma 2 2B",
        "google/gemma-2-2b-it",
        2_614_341_888,
        _GEMMA
        | _sized(2304, 8, 26, 256_000, kv_heads=4, hidden=9216, window=4096, full_layers=13)
        | {"quirks": frozenset({"activation", "softcap"})},
    ),
    "gemma-3-1b": _on_hub(
        "Gemma 3 1B",
        "google/gemma-3-1b-it",
        999_885_952,
        _GEMMA
        | _sized(1152, 4, 26, 262_144, kv_heads=1, hidden=6912, window=512, full_layers=4, qk_norm="head")
        | {"quirks": frozenset({"activation"})},
    ),
    "phi-2": _on_hub(
        "Phi-2",
        "microsoft/phi-2",
        2_779_683_840,
        _NEOX | _sized(2560, 32, 32, 51_200, wiring="one_norm", head_bias=True, dropout=0.1),
    ),
    "phi-3-mini": _on_hub(
        "Phi-3-mini",
        "microsoft/Phi-3-mini-4k-instruct",
        3_821_079_552,
        _LLAMA | _sized(3072, 32, 32, 32_064, window=2047, norm_eps=1e-5),
    ),
    "glm-4-9b": _on_hub(
        "GLM-4-9B",
        "THUDM/glm-4-9b-chat-hf",
        9_399_951_360,
        _LLAMA
        | _sized(4096, 32, 40, 151_552, kv_heads=2, qkv_bias=True, hidden=13_696, norm_eps=1.5625e-7)
        | {"quirks": frozenset({"partial_rope", "paired_rope"})},
    ),
    "deepseek-v3": _on_hub(
        "DeepSeek-V3",
        "deepseek-ai/DeepSeek-V3.1",
        671_026_404_352,
        _LLAMA
        | _sized(7168, 128, 61, 129_280, head_size=128, kv_rank=512, q_rank=1536, value_size=128)
        | {"hidden": 2048, "experts": 256, "top_k": 8, "shared_hidden": 2048, "dense_layers": 3, "dense_hidden": 18_432}
        | {"quirks": frozenset({"rope_scaling", "sigmoid_router"})},
    ),
    "gpt-oss-20b": _on_hub(
        "gpt-oss-20b",
        "openai/gpt-oss-20b",
        20_914_757_184,
        _GROUPED
        | _sized(2880, 64, 24, 201_088, head_size=64, qkv_bias=True, out_bias=True, sinks=True)
        | {"hidden": 2880, "experts": 32, "top_k": 4, "ffn_bias": True, "router_bias": True}
        | {"window": 128, "full_layers": 12, "rope_base": 150_000.0, "quirks": frozenset({"rope_scaling", "clamp"})},
    ),
}
