"""The block against other people's implementations, on copied weights."""

import pytest
import torch
import transformers
from torch import nn

from pyllm_core.nn import TransformerBlock, create_causal_mask
from pyllm_core.spec import PRESETS, from_config_json

TOKENS = 9


def scramble(module):
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(0.1 * torch.randn(parameter.shape, generator=generator))
    return module.eval()


def watch(model, layer):
    """The input and output of one layer in a real pass of the whole model."""
    seen = []
    layer.register_forward_hook(lambda _layer, inputs, output: seen.extend((inputs[0], output)))
    model(torch.arange(2 * TOKENS).view(2, TOKENS))
    return seen


def ours(preset, weights, **options):
    block = TransformerBlock.from_config(PRESETS[preset].model.block.replace(n_embed=32, heads=4, **options))
    block.load_state_dict(weights)
    return block.eval()


def assert_matches(block, x, expected, mask):
    torch.testing.assert_close(block(x, mask), expected, atol=1e-5, rtol=0)
    with torch.inference_mode():
        torch.testing.assert_close(block(x, mask), expected, atol=1e-5, rtol=0)


def renamed(layer):
    names = {
        "self_attn.o_proj": "attn.out", "self_attn": "attn", "mlp": "ffn", "_proj": "",
        "input_layernorm": "norm1", "post_attention_layernorm": "norm2",
    }  # fmt: skip
    weights = layer.state_dict()
    for old, new in names.items():
        weights = {name.replace(old, new): value for name, value in weights.items()}
    return weights


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("mixtral", {"num_local_experts": 5, "intermediate_size": 24}),
        ("mixtral", {"num_local_experts": 4, "intermediate_size": 24, "num_experts_per_tok": 1, "sliding_window": 3}),
        ("qwen3_moe", {"num_experts": 6, "moe_intermediate_size": 24, "num_experts_per_tok": 3}),
    ],
)
def test_mixture_of_experts_layer(family, keys):
    config = transformers.AutoConfig.for_model(
        family, hidden_size=32, num_hidden_layers=1, num_attention_heads=4, num_key_value_heads=2, vocab_size=20, **keys
    )
    model = scramble(transformers.AutoModel.from_config(config))
    weights = renamed(model.layers[0])
    weights["ffn.router.weight"], weights["ffn.down.weight"] = map(weights.pop, ("ffn.gate.weight", "ffn.experts.down"))
    weights["ffn.gate.weight"], weights["ffn.up.weight"] = weights.pop("ffn.experts.gate_up").chunk(2, 1)
    block = TransformerBlock.from_config(from_config_json(config.to_json_string()).block)
    block.load_state_dict(weights)
    assert_matches(block.eval(), *watch(model, model.layers[0]), create_causal_mask(TOKENS))


def test_a_shared_expert_adds_a_plain_ffn():
    mixture = TransformerBlock(16, 2, 0, seed=0, experts=3, shared_hidden=8).ffn
    without, x = TransformerBlock(16, 2, 0, seed=0, experts=3).ffn, torch.linspace(-2, 2, 64).view(4, 16)
    gate, up, down = (layer.weight for layer in (mixture.shared.gate, mixture.shared.up, mixture.shared.down))
    torch.testing.assert_close(mixture(x) - without(x), (nn.functional.silu(x @ gate.T) * (x @ up.T)) @ down.T)


@pytest.mark.parametrize(("kv_heads", "head_size", "bias"), [(4, 8, False), (2, 8, False), (1, 12, True)])
def test_llama_layer(kv_heads, head_size, bias):
    config = transformers.LlamaConfig(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=4, num_key_value_heads=kv_heads, head_dim=head_size,
        intermediate_size=48, vocab_size=20, attention_bias=bias, mlp_bias=bias,
    )  # fmt: skip
    model = scramble(transformers.LlamaModel(config))
    weights = renamed(model.layers[0])
    biases = dict.fromkeys(("qkv_bias", "out_bias", "ffn_bias"), bias)
    block = ours("llama-7b", weights, kv_heads=kv_heads, head_size=head_size, hidden=48, **biases)
    assert_matches(block, *watch(model, model.layers[0]), create_causal_mask(TOKENS))


def split_qkv(weight, bias):
    tensors = {"weight": weight.chunk(3), "bias": bias.chunk(3)}
    return {f"attn.{name}.{kind}": parts[i] for kind, parts in tensors.items() for i, name in enumerate("qkv")}


def test_gpt2_layer():
    model = scramble(transformers.GPT2Model(transformers.GPT2Config(n_embd=32, n_layer=1, n_head=4, vocab_size=20)))
    layer = model.h[0]
    weights = split_qkv(layer.attn.c_attn.weight.T, layer.attn.c_attn.bias)
    theirs = {
        "norm1": layer.ln_1,
        "norm2": layer.ln_2,
        "attn.out": layer.attn.c_proj,
        "ffn.up": layer.mlp.c_fc,
        "ffn.down": layer.mlp.c_proj,
    }
    for name, module in theirs.items():
        weights |= {f"{name}.weight": module.weight.t(), f"{name}.bias": module.bias}
    assert_matches(ours("gpt2", weights), *watch(model, layer), create_causal_mask(TOKENS))


def test_torchs_post_norm_encoder_layer():
    layer = scramble(nn.TransformerEncoderLayer(32, 4, 128, batch_first=True, layer_norm_eps=1e-6))
    weights = split_qkv(layer.self_attn.in_proj_weight, layer.self_attn.in_proj_bias)
    theirs = {
        "norm1": layer.norm1,
        "norm2": layer.norm2,
        "attn.out": layer.self_attn.out_proj,
        "ffn.up": layer.linear1,
        "ffn.down": layer.linear2,
    }
    for name, module in theirs.items():
        weights |= module.state_dict(prefix=f"{name}.")
    x = torch.randn(2, TOKENS, 32, generator=torch.Generator().manual_seed(0))
    assert_matches(ours("transformer", weights, qkv_bias=True, out_bias=True), x, layer(x), None)
