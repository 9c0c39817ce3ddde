"""Tiny random models of each family, saved as the hub would hold them."""

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from pyllm_core.training.corpus import python_docs
from tests.core.test_references import scramble

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "vocab_size": 400}
GROUPED = {"num_key_value_heads": 2, "intermediate_size": 48}


def save(folder, family="gpt2", shard="1GB", dtype=torch.float32, **keys):
    config = transformers.AutoConfig.for_model(family, **SIZES | (GROUPED if family != "gpt2" else {}) | keys)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = scramble(transformers.AutoModelForCausalLM.from_config(config))
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    tokenizer = ByteLevelBPETokenizer(trim_offsets=True)
    tokenizer.train_from_iterator([python_docs()[:20_000]], 380, special_tokens=["<s>"], show_progress=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
