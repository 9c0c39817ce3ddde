"""GPT-2 here and in TransformerLens 4, which must be installed: `pip install 'transformer-lens>=4'`."""

import os
from functools import partial

import torch
from transformer_lens.model_bridge import TransformerBridge

from benchmarks.timing import milliseconds, process_milliseconds
from pyllm_core.experiments import reading
from pyllm_core.pretrained import Vocabulary, fetch, load_model
from pyllm_core.training import python_docs

NAME = "openai-community/gpt2"
OURS = f"""
from pyllm_core.experiments import reading
from pyllm_core.pretrained import Vocabulary, fetch, load_model
model = load_model(folder := fetch("{NAME}"))
print(reading.predict(model, reading.trace(model, Vocabulary(folder).ids("The capital of Japan is"))).top)
"""
THEIRS = f"""
import torch
from transformer_lens.model_bridge import TransformerBridge
with torch.inference_mode():
    lens = TransformerBridge.boot_transformers("{NAME}", device="cpu")
    print(lens.run_with_cache("The capital of Japan is")[0][0, -1].topk(10))
"""


def report(what: str, ours: float, theirs: float) -> None:
    print(f"{what:28} {ours:6.0f} ms, TransformerLens {theirs:6.0f} ms: {theirs / ours:.1f}x", flush=True)


@torch.inference_mode()
def compare(tokens: int) -> None:
    ids, layers = Vocabulary(folder).ids(python_docs()[:9000])[:tokens], model.config.layers
    batch, seen = torch.tensor([ids]), reading.trace(model, ids)

    def our_edits() -> None:
        for layer in range(layers):
            reading.edited(model, seen, reading.Edit("ffn", layer))

    def their_edits() -> None:
        for layer in range(layers):
            lens.run_with_hooks(batch, fwd_hooks=[(f"blocks.{layer}.mlp.hook_out", lambda x, hook: 0 * x)])

    ours = milliseconds(lambda: reading.predict(model, reading.trace(model, ids)))
    report(f"traced pass, {tokens} tokens", ours, milliseconds(partial(lens.run_with_cache, batch)))
    report(f"an edit, {tokens} tokens", milliseconds(our_edits, 2) / layers, milliseconds(their_edits, 2) / layers)


if __name__ == "__main__":
    folder, lens = fetch(NAME), TransformerBridge.boot_transformers(NAME, device="cpu")
    model = load_model(folder)
    os.environ["HF_HUB_OFFLINE"] = "1"
    report("start to first result", *(process_milliseconds("-c", script, repeats=3) for script in (OURS, THEIRS)))
    for count in (16, 128, 512):
        compare(count)
