import pytest
import torch
import transformers
from hypothesis import given
from torch.utils.flop_counter import FlopCounterMode

from pyllm_core.nn import TransformerBlock
from pyllm_core.spec import (
    PRESETS,
    BlockConfig,
    ModelConfig,
    block_flops,
    block_parts,
    by_component,
    ffn_share,
    gated_budget,
    model_parts,
    total,
    width_steps,
)
from tests.strategies import blocks


@given(blocks)
def test_counts_name_every_tensor_of_the_real_block(config):
    real = {name: tuple(p.shape) for name, p in TransformerBlock.from_config(config).named_parameters()}
    assert {part.name: part.shape for part in block_parts(config)} == real


@given(blocks)
def test_flops_equal_the_real_blocks_products(config):
    block = TransformerBlock.from_config(config)
    with FlopCounterMode(display=False) as counter:
        block(torch.ones(1, 5, config.n_embed))
    assert block_flops(config, 5) == counter.get_total_flops()


@pytest.mark.parametrize("heads", [1, 2, 4, 64, 256])
def test_default_block_for_any_heads(heads):
    assert by_component(block_parts(BlockConfig.of(heads=heads))) == {
        "attention": 262_144,
        "ffn": 589_824,
        "norms": 512,
    }


@pytest.mark.parametrize(
    ("biases", "attention"),
    [({}, 2_359_296), ({"out_bias": True}, 2_360_064), ({"out_bias": True, "qkv_bias": True}, 2_362_368)],
)
def test_biases(biases, attention):
    counts = by_component(block_parts(BlockConfig.of(n_embed=768, ffn="gelu", **biases)))
    assert (counts["attention"], counts["ffn"]) == (attention, 4_722_432)


@pytest.mark.parametrize(
    ("d", "width", "overshoot"),
    [(128, 512, 0.5), (256, 768, 0.125), (768, 2048, 0), (4096, 11008, 0.0078125), (5120, 13824, 0.0125)],
)
def test_gated_width_rule(d, width, overshoot):
    block = BlockConfig.of(n_embed=d)
    budget = gated_budget(d, block.ffn)
    assert (block.hidden, budget.overshoot) == (width, pytest.approx(overshoot))
    assert budget.gated == by_component(block_parts(block))["ffn"]
    assert budget.plain == by_component(block_parts(block.replace(ffn="relu", ffn_bias=False)))["ffn"]


def test_expansion_is_the_decimal_as_typed():
    assert width_steps(100, 2.3, 1).plain == 230


def test_share_by_expansion():
    shares = [ffn_share(BlockConfig.of(n_embed=768, ffn="gelu", expansion=e)) for e in (1, 2, 4, 8)]
    assert shares == pytest.approx([1 / 3, 1 / 2, 2 / 3, 4 / 5])


@pytest.mark.parametrize("name", [name for name, preset in PRESETS.items() if preset.total])
def test_preset_totals(name):
    assert total(model_parts(PRESETS[name].model)) == PRESETS[name].total


@pytest.mark.parametrize(
    ("name", "attention", "ffn"),
    [("gpt2-medium", 100_761_600, 201_449_472), ("llama-7b", 2_147_483_648, 4_328_521_728)],
)
def test_published_components(name, attention, ffn):
    counts = by_component(model_parts(PRESETS[name].model))
    assert (counts["attention"], counts["ffn"]) == (attention, ffn)


@pytest.mark.parametrize("tied", [True, False])
def test_whole_model_against_transformers(tied):
    reference = transformers.LlamaConfig(
        hidden_size=288, num_hidden_layers=6, num_attention_heads=6, num_key_value_heads=2, head_dim=32,
        intermediate_size=768, vocab_size=1000, tie_word_embeddings=tied,
    )  # fmt: skip
    with torch.device("meta"):
        expected = transformers.LlamaForCausalLM(reference).num_parameters()
    ours = ModelConfig.of(n_embed=288, layers=6, heads=6, kv_heads=2, head_size=32, vocab=1000, positions=0, tied=tied)
    assert total(model_parts(ours)) == expected


def test_gpt2_block_flops():
    assert block_flops(PRESETS["gpt2"].model.block, 1024) == 17_716_740_096


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"heads": 5}, "heads"),
        ({"kv_heads": 3}, "kv_heads"),
        ({"heads": 256, "rope": True}, "rope"),
        ({"dropout": float("nan")}, "dropout"),
    ],
)
def test_invalid_configs_name_the_cause(options, named):
    with pytest.raises(ValueError, match=named):
        BlockConfig.of(**options)


def test_unknown_option_is_refused():
    with pytest.raises(TypeError, match="n_embd"):
        BlockConfig.of(n_embd=8)
