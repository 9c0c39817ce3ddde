import json

import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.plain_block import PlainBlock
from pyllm_core.spec import (
    PRESETS,
    VARIANTS,
    BlockConfig,
    ModelConfig,
    Setup,
    at_budget,
    block_parts,
    from_config_json,
    inference_memory,
    kv_cache,
    summary,
    summed,
    total,
    training_memory,
)
from pyllm_core.spec.sizing import saved_values

SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 50, "pad_token_id": 0}
LATENT = {
    "num_key_value_heads": 4,
    "intermediate_size": 40,
    "moe_intermediate_size": 8,
    "first_k_dense_replace": 1,
    "n_routed_experts": 16,
    "num_experts_per_tok": 2,
    "kv_lora_rank": 12,
    "q_lora_rank": 20,
    "qk_nope_head_dim": 6,
    "qk_rope_head_dim": 4,
    "v_head_dim": 14,
}


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("gpt2", {}),
        ("opt", {"word_embed_proj_dim": 16, "ffn_dim": 40}),
        ("qwen2_moe", {"num_key_value_heads": 2, "moe_intermediate_size": 8, "num_experts": 6}),
        ("deepseek_v3", LATENT),
    ],
)
def test_flops_equal_the_products_of_the_reference(family, keys):
    config = transformers.AutoConfig.for_model(family, **SMALL, **keys)
    model = transformers.AutoModelForCausalLM.from_config(
        config, attn_implementation="eager", experts_implementation="eager"
    )
    with FlopCounterMode(display=False) as counter:
        model(torch.arange(7)[None])
    angles = sum(
        sum(counts.values()) for name, counts in counter.get_flop_counts().items() if name.endswith("rotary_emb")
    )
    ours = from_config_json(json.dumps({"model_type": family} | SMALL | keys))
    assert summary(ours, 7)["forward_flops"] == counter.get_total_flops() - angles


def test_known_flops():
    assert summary(PRESETS["gpt2"].model, 1024)["forward_flops"] == 291_648_307_200
    model = ModelConfig.of(n_embed=1600, layers=48, heads=25, hidden=6400, tied=False, positions=0)
    assert (summary(model)["total"], summary(model, 16_384)["forward_flops"]) == (2_127_057_600, 149_522_795_724_800)


def test_kv_cache_grouped_sliding_and_latent():
    llama = PRESETS["llama-7b"].model
    assert [summed(kv_cache(llama.replace(kv_heads=n), 32_768)) for n in (32, 8)] == [17_179_869_184, 4_294_967_296]
    assert summed(kv_cache(PRESETS["gemma-3-1b"].model, 32_768)) == (4 * 32_768 + 22 * 512) * 2 * 256 * 2
    assert summary(PRESETS["deepseek-v3"].model)["kv_bytes_per_token"] == 61 * 576 * 2
    assert summary(PRESETS["mixtral-8x7b"].model)["active"] == 12_879_925_248


@pytest.mark.parametrize(("precision", "stored"), [("float32", 4), ("bfloat16", 2), ("int4", 0.5)])
def test_adamw_takes_sixteen_bytes_a_parameter(precision, stored):
    model, count = PRESETS["llama-7b"].model, 6_738_415_616
    assert summed(training_memory(model, 1, precision=precision)[:3]) == 16 * count
    assert inference_memory(model, 1, precision=precision)[0].value == stored * count


@pytest.mark.parametrize("options", [{"ffn": "gelu"}, {"ffn": "swiglu", "kv_heads": 2}])
def test_activations_are_what_autograd_keeps(options):
    setup = Setup.of(norm="layernorm", dropout=0, **options)
    block, kept = PlainBlock(setup.block), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        block(torch.ones(2, 32, 256, requires_grad=True))
    activations = sum(kept.values()) - sum(parameter.nbytes for parameter in block.parameters())
    assert activations == pytest.approx(4 * 64 * saved_values(setup.block), rel=0.02)


@pytest.mark.parametrize("ffn", VARIANTS)
def test_no_width_is_nearer_the_budget(ffn):
    block = at_budget(BlockConfig.of(ffn=ffn), 852_480)
    gaps = [abs(total(block_parts(block.replace(hidden=block.hidden + step))) - 852_480) for step in (0, -1, 1)]
    assert gaps[0] == min(gaps)
