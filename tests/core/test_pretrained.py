import json
import os
import re

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, processors

from pyllm_core import experiments as ex
from pyllm_core.experiments import reading
from pyllm_core.experiments.layers import layer_setup
from pyllm_core.pretrained import Vocabulary, fetch, load_model
from pyllm_core.spec import Refusal, Setup
from pyllm_core.training.corpus import python_docs
from pyllm_ui.features.pretrained.examples import EXAMPLES
from pyllm_ui.state.schema import InspectionConfig
from tests.tiny_models import save

IDS = [5, 7, 5, 300, 12, 5, 7, 99, 1]
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500_000.0,
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 8192,
}
CHAT = "<|im_start|>user\nWhat is 12 + 7? 我爱你 <|im_end|>\n<|im_start|>assistant\n<|endoftext|> <|im_start"
real = pytest.mark.skipif(not os.environ.get("REAL_MODELS"), reason="downloads 1.2 GB; set REAL_MODELS=1")


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    reference = save(folder)
    return load_model(folder), reference, folder


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("gpt2", {}),
        ("gpt2", {"tie_word_embeddings": False, "n_inner": 40, "activation_function": "relu"}),
        ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 12, "shard": "20KB"}),
        ("llama", {"rope_parameters": LLAMA3, "max_position_embeddings": 131_072, "tie_word_embeddings": True}),
        ("qwen2", {"tie_word_embeddings": True, "dtype": torch.bfloat16}),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 4, "max_window_layers": 0}),
        ("qwen3", {"head_dim": 16}),
    ],
)
def test_logits_of_tiny_models(tmp_path, family, keys):
    reference, ids = save(tmp_path, family, **keys), torch.tensor([IDS * 8])
    with torch.inference_mode():
        torch.testing.assert_close(load_model(tmp_path)(ids), reference(ids).logits, atol=1e-5, rtol=0)


@real
@pytest.mark.parametrize("name", ["distilbert/distilgpt2", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_logits_of_real_models(name):
    folder = fetch(name)
    model, words = load_model(folder), Vocabulary(folder)
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prose = torch.tensor([words.ids("A block mixes tokens in attention, then works on each alone. 我爱你 is Chinese.")])
    repeats = torch.tensor([words.ids("The quick brown fox jumps over the lazy dog. " * 12)])
    with torch.inference_mode():
        torch.testing.assert_close(model(prose), reference(prose).logits, atol=1e-3, rtol=0)
        # Here float32 rounding shifts all of GPT-2's logits together by more than that, in the reference too.
        ours, theirs = model(repeats).log_softmax(-1), reference(repeats).logits.log_softmax(-1)
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)


@real
def test_the_examples_show_what_their_titles_say():
    folder = fetch(InspectionConfig().model)
    model, words = load_model(folder), Vocabulary(folder)
    tokyo, bracket, year = (InspectionConfig.pick(changes) for changes in EXAMPLES.values())
    best = reading.predict(model, reading.trace(model, words.ids(tokyo.text))).best.ids
    assert [words.label(token) == " Tokyo" for token in best] == [False] * 9 + [True] * 4
    effect = reading.edited(
        model, reading.trace(model, words.ids(bracket.text)), reading.Edit("neuron", bracket.layer, 0, bracket.neuron)
    )
    assert [words.label(effect.ids[side.argmax()]) for side in (effect.before, effect.after)] == [")", ","]
    assert year.neuron in reading.strongest(reading.trace(model, words.ids(year.text)), year.layer).ids[:3]
    assert all(
        re.fullmatch(r" \d{4}", words.label(token)) for token in reading.promoted(model, year.layer, year.neuron)[0].ids
    )
    assert "".join(label[0] for label in words.split("我爱你").labels) == "我我爱爱爱你你"
    assert words.split("a 😀").labels == ("a", " 😀 1/2", " 😀 2/2")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scale_attn_by_inverse_layer_idx": True}, "score_scale"),
        ({"activation_function": "quick_gelu"}, "activation"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"model_type": "gptj"}, "gptj"),
        ({"n_layer": 2}, "blocks.2"),
    ],
)
def test_refusals_name_the_cause(tmp_path, gpt2, change, cause):
    (tmp_path / "model.safetensors").symlink_to(gpt2[2] / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(json.loads((gpt2[2] / "config.json").read_text()) | change))
    with pytest.raises(Refusal, match=cause):
        load_model(tmp_path)


def test_a_head_that_differs_from_its_embedding_is_used_whatever_the_config_says(tmp_path):
    reference, ids = save(tmp_path, "llama"), torch.tensor([IDS])
    reference.config.tie_word_embeddings = True
    reference.config.save_pretrained(tmp_path)
    torch.testing.assert_close(load_model(tmp_path)(ids), reference(ids).logits, atol=1e-5, rtol=0)


def test_a_pickle_is_never_read(tmp_path, gpt2):
    (tmp_path / "config.json").symlink_to(gpt2[2] / "config.json")
    torch.save(gpt2[1].state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(Refusal, match="safetensors"):
        load_model(tmp_path)


def test_the_lens_is_the_head_on_each_hidden_state(gpt2):
    model, reference, _ = gpt2
    output, result = (
        reference(torch.tensor([IDS]), output_hidden_states=True),
        reading.predict(model, reading.trace(model, IDS), 4),
    )
    early = reference.lm_head(reference.transformer.ln_f(output.hidden_states[1][0, 4]))
    for depth, logits in ((1, early), (-1, output.logits[0, 4])):
        assert result.by_depth[depth] == pytest.approx(logits.softmax(-1)[list(result.top.ids)].tolist(), abs=1e-6)
    assert result.top.ids[0] == output.logits[0, 4].argmax()


@pytest.mark.parametrize(("target", "module"), [("neuron", "mlp.act"), ("ffn", "mlp"), ("attention", "attn.c_proj")])
@pytest.mark.parametrize("position", [3, -1])
def test_an_edit_equals_a_hook_on_the_reference_and_leaves_no_mark(gpt2, target, module, position):
    model, reference, _ = gpt2
    factors = torch.ones(128).index_fill(0, torch.tensor(7), -3) if target == "neuron" else -3
    with reference.get_submodule(f"transformer.h.1.{module}").register_forward_hook(lambda *call: call[-1] * factors):
        expected = reference(torch.tensor([IDS])).logits[0, position].softmax(-1)
    seen = reading.trace(model, IDS)
    result = reading.edited(model, seen, reading.Edit(target, 1, -3, 7), position)
    assert result.after == pytest.approx(expected[list(result.ids)].tolist(), abs=1e-6)
    assert np.array_equal(reading.trace(model, IDS).stream, seen.stream)


def test_promoted_tokens_follow_the_neurons_output_direction(gpt2):
    model, reference, _ = gpt2
    norm = reference.transformer.ln_f
    logits = reference.lm_head(norm(reference.transformer.h[2].mlp.c_proj.weight[5]) - norm.bias)
    up, down = reading.promoted(model, 2, 5)
    assert (up.ids, down.ids) == tuple(tuple((sign * logits).topk(10).indices.tolist()) for sign in (1, -1))


def test_half_the_neurons_fire_at_random_init(gpt2):
    assert reading.by_layer(reading.trace_untrained(gpt2[0].config, IDS)).firing == pytest.approx(0.5, abs=0.1)


def test_any_experiment_takes_a_trained_layer(gpt2):
    model, reference, _ = gpt2
    setup = layer_setup(model, reading.trace(model, IDS), 1, lambda: list(range(400)), Setup.of(runs=4))
    hidden = reference(torch.tensor([IDS]), output_hidden_states=True).hidden_states[2]
    assert ex.block_stages(setup).stats["resid_post"].rms == pytest.approx(hidden.square().mean().sqrt().item())
    assert (ex.dropout_variance(setup).eval, ex.perturb(setup, 3).block.changed) == (0, 6)
    assert 0 < ex.linearity(setup).unexplained < 1


@given(text=st.text(st.characters(codec="ascii") | st.sampled_from("我爱😀é"), max_size=20) | st.just("<s> **a** a a"))
def test_labels_cover_the_text_as_typed(gpt2, text):
    tokens = Vocabulary(gpt2[2]).split(text)
    assert "".join(re.sub(r"^.+ [2-4]/[2-4]$| 1/[2-4]$", "", label) for label in tokens.labels) == text


def with_markers(source, folder, template="$A"):
    """Save a tokenizer that has chat markers, and return transformers' reading of the same file."""
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.add_special_tokens(["<|im_start|>", AddedToken("<|im_end|>", lstrip=True), "<|endoftext|>", "<é▁>"])
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 0)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))


@pytest.mark.parametrize("template", ["$A", "<s> $A"])
def test_token_ids_equal_those_of_transformers(tmp_path, gpt2, template):
    expected = with_markers(gpt2[2], tmp_path, template)(CHAT).input_ids
    words = Vocabulary(tmp_path)
    assert words.ids(CHAT) == list(words.split(CHAT).ids) == expected


def test_markers_are_labelled_as_typed_and_tokens_that_the_tokenizer_adds_stand_alone(tmp_path, gpt2):
    reference = with_markers(gpt2[2], tmp_path, "<s> $A <s>")
    words = Vocabulary(tmp_path)
    assert words.split("<|im_start|>a <|im_end|>").labels == ("<s>", "<|im_start|>", "a", " <|im_end|>", "<s>")
    assert words.label(reference.convert_tokens_to_ids("<é▁>")) == "<é▁>"


@real
@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_token_ids_of_real_models(name):
    folder = fetch(name)
    words = Vocabulary(folder)
    assert (
        words.ids(CHAT) == list(words.split(CHAT).ids) == transformers.AutoTokenizer.from_pretrained(name).encode(CHAT)
    )
    assert "<|endoftext|>" in words.split(CHAT).labels
    # AutoTokenizer drops SmolLM2's published rule for digits, which matters where several spaces precede a number.
    published = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    assert words.ids(python_docs()[:50_000]) == published.encode(python_docs()[:50_000])


@pytest.mark.parametrize("token", [400, -1])
def test_a_token_outside_the_embedding_table_is_refused_by_name(gpt2, token):
    model, cause = gpt2[0], f"Token 1 of the text has the id {token}, .* 0 to 399"
    with pytest.raises(Refusal, match=cause):
        reading.trace(model, [399, token, 5])
    with pytest.raises(Refusal, match=cause):
        reading.trace_untrained(model.config, [399, token, 5])


@pytest.mark.parametrize("index", ['{"weight_map": {"wte.weight": "model-00001-of-00002.safetensors"}}', "{"])
def test_the_single_file_beats_a_stale_index(tmp_path, index):
    reference, ids = save(tmp_path), torch.tensor([IDS])
    (tmp_path / "model.safetensors.index.json").write_text(index)
    torch.testing.assert_close(load_model(tmp_path)(ids), reference(ids).logits, atol=1e-5, rtol=0)
