"""What options, their values and the block's parts are called on screen."""

from collections.abc import Mapping
from typing import Any

from pyllm_core.spec import VARIANTS
from pyllm_ui.language import N_

SITES = {
    "attn_weights": N_("Attention weights"),
    "attn_branch": N_("Attention branch"),
    "ffn_hidden": N_("FFN hidden layer"),
    "ffn_output": N_("FFN's own output"),
    "ffn_branch": N_("FFN branch"),
}

OPTIONS = {
    "preset": N_("Preset"),
    "n_embed": N_("Width n_embed"),
    "heads": N_("Heads"),
    "kv_heads": N_("KV heads"),
    "head_size": N_("Head size"),
    "qkv_bias": N_("Biases on q, k and v"),
    "out_bias": N_("Bias on the output"),
    "rope": N_("Rotary positions (RoPE)"),
    "rope_base": N_("RoPE base"),
    "causal": N_("Causal mask"),
    "ffn": N_("FFN variant"),
    "expansion": N_("Expansion"),
    "multiple_of": N_("Round gated widths up to"),
    "hidden": N_("Hidden width, set outright"),
    "ffn_bias": N_("FFN biases"),
    "norm": N_("Norm"),
    "norm_place": N_("Place of the norm"),
    "norm_eps": N_("Norm epsilon"),
    "residual": N_("Residual connections"),
    "init": N_("Init scheme"),
    "init_scale": N_("Init scale"),
    "dropout": N_("Dropout rate p"),
    "layers": N_("Layers"),
    "vocab": N_("Vocabulary"),
    "positions": N_("Learned positions"),
    "tied": N_("Tied output head"),
    "seed": N_("Seed"),
    "batch": N_("Batch"),
    "tokens": N_("Tokens"),
    "runs": N_("Runs N"),
    "dtype": N_("Number type"),
    "device": N_("Device"),
    "view": N_("View"),
    "scope": N_("Count"),
    "curves": N_("Compare with"),
    "bias_shift": N_("Bias added before the activation"),
    "token": N_("Token to replace"),
    "head": N_("First head shown"),
    "site": N_("Site"),
    "lang": N_("Language"),
    "present": N_("Large type for a projector"),
    "hide": N_("Hide these controls"),
    **{f"drop_{site}": label for site, label in SITES.items()},
}

ACTIVATIONS = {
    "relu": "ReLU",
    "gelu": "GELU",
    "gelu_tanh": "GELU (tanh)",
    "silu": "SiLU",
    "relu2": "ReLU²",
    "sigmoid": "Sigmoid",
    "identity": N_("Identity"),
}

VALUES: dict[str, Mapping[Any, str]] = {
    "ffn": {
        **{name: variant.label for name, variant in VARIANTS.items()},
        "linear": N_("Linear"),
        "bilinear": N_("Bilinear"),
    },
    "ffn_bias": {"auto": N_("Plain yes, gated no"), True: N_("Yes"), False: N_("No")},
    "norm": {"rmsnorm": "RMSNorm", "layernorm": "LayerNorm"},
    "norm_place": {"pre": N_("Pre-norm"), "post": N_("Post-norm")},
    "init": {
        "torch": N_("PyTorch default"),
        "xavier": "Xavier",
        "kaiming": "Kaiming",
        "normal": N_("Normal, std 0.02"),
    },
    "device": {"auto": N_("Best available"), "cpu": "CPU", "cuda": "CUDA", "mps": "MPS"},
    "scope": {"block": N_("One block"), "model": N_("Whole model")},
    "curves": ACTIVATIONS,
    "site": SITES,
    "hide": {
        "menu": N_("Page menu"),
        **{key: OPTIONS[key] for key in ("n_embed", "heads", "ffn")},
        "settings": N_("More settings"),
        "views": N_("View tabs"),
        "options": N_("Controls beside the charts"),
    },
}

COMPONENTS = {
    "token_embedding": N_("Token embedding"),
    "position_embedding": N_("Position embedding"),
    "attention": N_("Attention"),
    "ffn": "FFN",
    "norms": N_("Norms"),
    "lm_head": N_("Output head"),
}

STAGES = {
    "resid_pre": (N_("Input"), "stream"),
    "attn_in": (N_("Norm 1"), "norms"),
    "attn_out": (N_("Attention"), "attention"),
    "resid_mid": (N_("After attention"), "stream"),
    "mlp_in": (N_("Norm 2"), "norms"),
    "mlp_hidden": (N_("FFN hidden"), "ffn"),
    "mlp_out": (N_("FFN output"), "ffn"),
    "resid_post": (N_("Output"), "stream"),
}
"""Each traced tensor's label, and the component whose colour it takes."""
