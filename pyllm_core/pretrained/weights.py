"""Published tensors under our names."""

import re
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from pyllm_core.nn.model import LanguageModel
from pyllm_core.pretrained.files import weight_files
from pyllm_core.spec import ModelConfig, Refusal, from_config_json
from pyllm_core.spec.json_file import json_object
from pyllm_core.spec.locating import config_bytes
from pyllm_core.text.translation import N_

FAMILIES = ("gpt2", "llama", "qwen2", "qwen3")

_NAMES = {
    "model": "", "transformer": "", "h": "blocks", "layers": "blocks", "self_attn": "attn", "mlp": "ffn",
    "wte": "token_embedding", "embed_tokens": "token_embedding", "wpe": "position_embedding",
    "ln_1": "norm1", "input_layernorm": "norm1", "ln_2": "norm2", "post_attention_layernorm": "norm2",
    "ln_f": "final_norm", "norm": "final_norm", "q_proj": "q", "k_proj": "k", "v_proj": "v", "o_proj": "out",
    "gate_proj": "gate", "up_proj": "up", "down_proj": "down", "c_fc": "up",
}  # fmt: skip
_BUFFER = re.compile(r"\.attn\.(masked_)?bias$|\.inv_freq$")


def read_config(folder: Path) -> ModelConfig:
    """Return the model's config, or refuse a model that our block cannot run."""
    data = config_bytes(folder)
    config, file = from_config_json(data), json_object(data)
    if file["model_type"] not in FAMILIES:
        message = N_("Weights of the {family} family cannot be loaded. These can: {known}.")
        raise Refusal(message, family=file["model_type"], known=", ".join(FAMILIES))
    if file.get("quantization_config"):
        raise Refusal(N_("This model has traits that our block does not run: {traits}."), traits="quantization_config")
    LanguageModel.check(config)
    return config


def _ours(name: str, tensor: Tensor) -> Iterator[tuple[str, Tensor]]:
    """Yield a stored tensor under our names and in our layout.

    GPT-2 joins q, k and v, and stores its matrices as (in, out). A transposed view multiplies as fast as a copy.
    """
    path = ".".join(filter(None, (_NAMES.get(word, word) for word in name.split("."))))
    path = path.replace("attn.c_proj", "attn.out").replace("ffn.c_proj", "ffn.down")
    if ".c_attn." in path:
        for part, piece in zip("qkv", tensor.chunk(3, -1), strict=False):
            yield path.replace("c_attn", part), piece.contiguous().t()
    else:
        yield path, tensor.t() if ".c_" in name else tensor


def load_model(folder: Path, device: str = "cpu") -> LanguageModel:
    """Load a model in float32 and eval mode, without gradients. On a CPU, float32 files are mapped, not copied."""
    model = LanguageModel(read_config(folder), device="meta")
    tensors: dict[str, Tensor] = {}
    for file in weight_files(folder):
        try:
            stored = load_file(folder / file)
        except (SafetensorError, OSError):
            raise Refusal(N_("{file} is damaged or missing."), file=file) from None
        for name in [name for name in stored if not _BUFFER.search(name)]:
            tensors |= {ours: each.to(device, torch.float32) for ours, each in _ours(name, stored.pop(name))}
    if model.config.tied and "lm_head.weight" in tensors:
        if tensors.setdefault("token_embedding.weight", tensors["lm_head.weight"]).equal(tensors["lm_head.weight"]):
            del tensors["lm_head.weight"]
        else:
            model = LanguageModel(model.config.replace(tied=False), device="meta")
    wanted = {name: tensor.shape for name, tensor in model.named_parameters()}
    if wrong := sorted(wanted.items() ^ {(name, tensor.shape) for name, tensor in tensors.items()}):
        raise Refusal(N_("The weights do not fit config.json, first at {tensor}."), tensor=wrong[0][0])
    model.load_state_dict(tensors, assign=True)
    return model.eval().requires_grad_(False)
