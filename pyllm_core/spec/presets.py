"""Named starting points. Links refer to them by name, so a published preset never changes."""

from typing import Any, NamedTuple

from pyllm_core.spec.config import ModelConfig, Setup


class Preset(NamedTuple):
    """Options that differ from the defaults and, for a published model, its source and parameter total."""

    options: dict[str, Any]
    source: str | None = None
    total: int | None = None

    @property
    def model(self) -> ModelConfig:
        return ModelConfig.of(**{k: v for k, v in self.options.items() if k in ModelConfig.option_fields()})

    @property
    def setup(self) -> Setup:
        return Setup.of(**{k: v for k, v in self.options.items() if k in Setup.option_fields()})


_GPT2 = {
    "ffn": "gelu_tanh", "qkv_bias": True, "out_bias": True, "norm": "layernorm", "norm_eps": 1e-5,
    "init": "normal", "drop_attn_weights": True,
}  # fmt: skip
_LLAMA = {"rope": True, "init": "normal", "dropout": 0.0, "vocab": 32_000, "positions": 0, "tied": False}
_TRANSFORMER_ENCODER = {
    "n_embed": 512, "heads": 8, "ffn": "relu", "norm": "layernorm", "norm_place": "post", "init": "xavier",
    "causal": False, "layers": 6, "vocab": 37_000, "positions": 0,
}  # fmt: skip

PRESETS: dict[str, Preset] = {
    "tutorial": Preset({}),
    "tutorial-ffn": Preset({"n_embed": 768, "heads": 12, "ffn": "gelu"}),
    "tutorial-dropout": Preset({"n_embed": 128, "batch": 1, "tokens": 8}),
    "transformer": Preset(_TRANSFORMER_ENCODER, "https://arxiv.org/abs/1706.03762"),
    "gpt2": Preset(
        _GPT2 | {"n_embed": 768, "heads": 12},
        "https://huggingface.co/openai-community/gpt2",
        124_439_808,
    ),
    "gpt2-medium": Preset(
        _GPT2 | {"n_embed": 1024, "heads": 16, "layers": 24},
        "https://huggingface.co/openai-community/gpt2-medium",
        354_823_168,
    ),
    "llama-7b": Preset(
        _LLAMA | {"n_embed": 4096, "heads": 32, "layers": 32},
        "https://arxiv.org/abs/2302.13971",
        6_738_415_616,
    ),
    "llama-2-70b": Preset(
        _LLAMA | {"n_embed": 8192, "heads": 64, "kv_heads": 8, "hidden": 28_672, "layers": 80, "norm_eps": 1e-5},
        "https://huggingface.co/meta-llama/Llama-2-70b-hf",
        68_976_648_192,
    ),
    "bad-init": Preset({"init_scale": 10.0}),
    "overflow": Preset({"init_scale": 80.0, "dtype": "float16"}),
    "no-residual": Preset({"residual": False}),
    "double-dropout": Preset({"drop_ffn_output": True}),
    "forgotten-dropout": Preset({"dropout": 0.0, "drop_ffn_output": 0.1}),
}
