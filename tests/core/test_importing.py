"""config.json files, against transformers on the meta device."""

import json
import re

import pytest
import torch
import transformers
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pyllm_core.nn import RotaryEmbedding
from pyllm_core.spec import PRESETS, Refusal, find_model, from_config_json, summary
from pyllm_core.spec.families import FAMILIES
from pyllm_core.spec.importing import import_config
from pyllm_core.spec.locating import hub_id

COLUMNS = {
    "norms": r"norm|ln_",
    "token_embedding": r"embed_tokens|wte|embed_in|project_",
    "position_embedding": r"embed_positions|wpe",
    "lm_head": r"lm_head|embed_out",
    "attention": r"attn|attention",
    "ffn": r"",
}


def reference(keys):
    with torch.device("meta"):
        return transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(**keys))


def columns(model):
    counts = dict.fromkeys(COLUMNS, 0)
    idle = 0
    for name, tensor in model.named_parameters():
        counts[next(column for column, pattern in COLUMNS.items() if re.search(pattern, name))] += tensor.numel()
        if ".experts." in name:
            idle += tensor[model.config.num_experts_per_tok :].numel()
    return counts | {"total": sum(counts.values()), "active": sum(counts.values()) - idle}


def assert_same(keys, model):
    ours, theirs = from_config_json(json.dumps(keys)), columns(model)
    assert {name: summary(ours)[name] for name in theirs} == theirs
    if kinds := getattr(model.config, "layer_types", None):
        sliding = kinds.count("sliding_attention") if model.config.sliding_window else 0
        assert sliding == (ours.layers - ours.full_layers if ours.block.attention.window else 0)


@pytest.mark.parametrize("family", FAMILIES)
def test_absent_keys_take_the_familys_defaults(family):
    assert_same({"model_type": family}, reference({"model_type": family}))


size, switch = st.integers(1, 40), st.booleans()
KEYS = {
    **dict.fromkeys(("intermediate_size", "ffn_dim", "moe_intermediate_size", "shared_expert_intermediate_size"), size),
    **dict.fromkeys(("max_position_embeddings", "kv_lora_rank", "v_head_dim"), size),
    **dict.fromkeys(("n_inner", "q_lora_rank", "word_embed_proj_dim", "sliding_window"), st.none() | size),
    **dict.fromkeys(("head_dim", "qk_nope_head_dim", "qk_rope_head_dim"), st.sampled_from([4, 8, 16])),
    **dict.fromkeys(("tie_word_embeddings", "attention_bias", "mlp_bias", "qkv_bias", "enable_bias"), switch),
    **dict.fromkeys(("do_layer_norm_before", "qk_layernorm", "use_parallel_residual", "use_sliding_window"), switch),
    **dict.fromkeys(("first_k_dense_replace", "n_shared_experts", "max_window_layers"), st.integers(0, 4)),
    **dict.fromkeys(("num_experts_per_tok", "decoder_sparse_step", "sliding_window_pattern"), st.integers(1, 3)),
    "mlp_only_layers": st.lists(st.integers(0, 5), max_size=3),
    "hidden_act": st.sampled_from(["silu", "relu", "gelu", "mish"]),
    "vocab_size": st.integers(200_000, 300_000),
}


@pytest.mark.filterwarnings("ignore:Initializing zero-element")
@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=25)
@given(
    keys=st.fixed_dictionaries(
        {
            "hidden_size": st.sampled_from([32, 48, 64]),
            "num_hidden_layers": st.integers(1, 4),
            "num_attention_heads": st.sampled_from([4, 8]),
            "num_key_value_heads": st.sampled_from([1, 2, 4]),
        },
        optional=KEYS,
    ),
    experts=st.dictionaries(
        st.sampled_from(["num_experts", "num_local_experts", "n_routed_experts"]), st.integers(8, 9), max_size=1
    ),
)
def test_any_file_is_exact_or_refused_by_one_of_its_keys(family, keys, experts):
    keys = {"model_type": family, **keys, **experts}
    try:
        model = reference(keys)
    except Exception:
        assume(False)
    try:
        assert_same(keys, model)
    except Refusal as refusal:
        assert (family, refusal.values["key"]) == ("phi", "head_dim")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_file_as_transformers_saves_it(family):
    assert from_config_json(transformers.AutoConfig.for_model(family).to_json_string()) == from_config_json(
        json.dumps({"model_type": family})
    )


LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LENGTH = "original_max_position_embeddings"


@pytest.mark.parametrize(
    ("family", "keys", "runs"),
    [
        ("llama", {"rotary_emb_base": 500.0}, True),
        ("llama", {"rotary_emb_base": 500.0, "rope_theta": 700.0}, True),
        ("llama", {"rope_theta": 700.0, "rope_parameters": {"rope_theta": 900.0}}, True),
        ("llama", {"partial_rotary_factor": 0.5}, True),
        ("llama", {"rope_scaling": LLAMA3 | {LENGTH: 8192}}, True),
        ("llama", {"rope_scaling": LLAMA3 | {LENGTH: 8192}, LENGTH: 2048}, False),
        ("llama", {"rope_scaling": LLAMA3 | {LENGTH: 2048}, LENGTH: 8192}, True),
        ("llama", {"rope_scaling": LLAMA3, "max_position_embeddings": 8192}, True),
        ("llama", {"rope_scaling": LLAMA3 | {LENGTH: 8192}, "partial_rotary_factor": 0.5}, False),
        ("gpt_neox", {"rotary_pct": 1.0, "rope_theta": 700.0}, True),
        ("gpt_neox", {"rotary_emb_base": 500.0, "rope_parameters": {"partial_rotary_factor": 1.0}}, True),
        ("phi", {"rope_parameters": {"partial_rotary_factor": 1.0}}, True),
        ("phi3", {"partial_rotary_factor": 0.5}, False),
        ("gemma3_text", {"rope_parameters": {"sliding_attention": {"rope_theta": 500.0}}}, True),
    ],
)
def test_rope_is_that_of_transformers_or_is_named_as_not_run(family, keys, runs):
    keys = {"model_type": family, "num_hidden_layers": 1, "max_position_embeddings": 131_072} | keys
    ours, model = from_config_json(json.dumps(keys)), reference(json.loads(json.dumps(keys)))
    rotary = type(model.base_model.rotary_emb)(model.config)
    speeds = rotary.sliding_attention_inv_freq if family == "gemma3_text" else rotary.inv_freq
    # Position 1 turns each pair by its speed.
    attention, size = ours.block.attention, ours.block.attention.shape(ours.block.n_embed)[2]
    unit = torch.cat((torch.ones(2, size // 2), torch.zeros(2, size // 2)), -1)
    sines = RotaryEmbedding(attention.rope_base, attention.rope_stretch)(unit)[1, size // 2 :]
    assert (sines.shape == speeds.shape and sines.allclose(speeds.sin(), rtol=1e-4, atol=0)) == runs
    assert bool(ours.traits.quirks & {"rope_scaling", "partial_rope"}) != runs


def test_sizes_that_a_file_leaves_out_are_listed():
    file = {"model_type": "llama", "dim": 64, "n_layers": 2, "num_attention_heads": 8, "_name_or_path": "C:\\m\\tiny"}
    imported = import_config(json.dumps(file))
    assert imported.name == "tiny"
    assert set(imported.assumed.values()) == {"hidden_size", "num_hidden_layers", "intermediate_size", "vocab_size"}
    for family in FAMILIES:
        assert import_config(transformers.AutoConfig.for_model(family).to_json_string()).assumed == {}


def test_gemma_3_counts_its_sparse_text_config():
    text = {"hidden_size": 2560, "intermediate_size": 10_240, "num_hidden_layers": 34, "tie_word_embeddings": False}
    assert (
        summary(from_config_json(json.dumps({"model_type": "gemma3", "text_config": text})))["total"] == 3_880_263_168
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"model_type": "bert"}, "encoder-only"),
        ({"model_type": "t5"}, "encoder-decoder"),
        ({"model_type": "mamba2"}, "state-space"),
        ({"model_type": "chatglm"}, "unknown"),
        ({"model_type": None}, "no model_type"),
        ({"model_type": "gpt2", "add_cross_attention": True}, "add_cross_attention"),
        ({"model_type": "gpt2", "n_head": 7}, "n_head"),
        ({"model_type": "opt", "layer_norm_elementwise_affine": False}, "layer_norm_elementwise_affine"),
        ({"model_type": "mixtral", "num_experts_per_tok": 9}, "num_experts_per_tok"),
        ({"model_type": "qwen2", "num_attention_heads": 14}, "num_key_value_heads"),
        ({"model_type": "deepseek_v3", "n_routed_experts": 0}, "n_routed_experts"),
        ({"model_type": "opt", "word_embed_proj_dim": 0}, "word_embed_proj_dim"),
        ({"is_causal": False}, "is_causal"),
        ({"hidden_act": "prelu"}, "hidden_act"),
        ({"hidden_size": -1}, "hidden_size"),
        ({"num_hidden_layers": 10**12}, "num_hidden_layers"),
        ({"vocab_size": True}, "vocab_size"),
        ({"per_layer_config": {"0": {"intermediate_size": 1}}}, "per_layer_config"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "architectures"),
    ],
)
def test_refusals_name_the_cause(keys, cause):
    with pytest.raises(Refusal, match=cause):
        from_config_json(json.dumps({"model_type": "llama"} | keys))


junk = st.none() | switch | st.integers() | st.floats() | st.text(max_size=3)
MORE = ["hidden_size", "num_attention_heads", "num_hidden_layers", "num_experts", "rope_theta", "rope_scaling"]


@settings(max_examples=600)
@given(
    st.sampled_from([*FAMILIES, "gemma3"]),
    st.dictionaries(
        st.sampled_from([*KEYS, *MORE, "layer_types", "text_config", "architectures", "attention_dropout"]),
        junk | st.lists(junk, max_size=2) | st.dictionaries(st.sampled_from(["rope_type", "factor"]), junk),
        max_size=3,
    ),
)
def test_any_values_give_a_count_or_a_refusal(family, keys):
    try:
        assert summary(from_config_json(json.dumps({"model_type": family} | keys)))["total"] > 0
    except Refusal as refusal:
        assert "key" in str(refusal)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_editors_save_them(tmp_path, encoding):
    (tmp_path / "config.json").write_bytes(
        '{\r\n"model_type": "gpt2", "n_embd": "768", "note": "模型"\r\n}\r\n'.encode(encoding)
    )
    assert find_model(tmp_path) == find_model(str(tmp_path / "config.json")) == PRESETS["gpt2"].model


def test_hub_ids_as_people_paste_them():
    assert {
        hub_id(text) for text in (" a/b.c ", "https://huggingface.co/a/b.c/blob/main/config.json", "hf.co/a/b.c/")
    } == {"a/b.c"}
    for path in ("/etc/passwd", "../config.json", "a/..", "a/b/c", "file:///a/b", "http://localhost/a/b", ""):
        with pytest.raises(Refusal):
            hub_id(path)
