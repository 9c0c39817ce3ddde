"""FLOPs and memory of a whole model, each with its formula. docs/counting.md states the conventions."""

from math import ceil, prod
from typing import Literal, NamedTuple, get_args

from pyllm_core.spec.config import BlockConfig, ModelConfig, Traits
from pyllm_core.spec.counts import NO_TRAITS, Component, active, block_parts, by_component, model_parts, total
from pyllm_core.spec.refusal import Refusal
from pyllm_core.text.translation import N_

Precision = Literal["float32", "bfloat16", "int8", "int4"]
BYTES: dict[Precision, float] = {"float32": 4, "bfloat16": 2, "int8": 1, "int4": 0.5}
_MAX_TOKENS = 2**30
TRAINING_PASSES = 3
"""The backward pass takes two products for each one of the forward pass."""


class Term(NamedTuple):
    """A figure as the product of named factors."""

    name: str
    factors: dict[str, float]

    @property
    def value(self) -> int:
        return ceil(prod(self.factors.values()))


def summed(terms: list[Term]) -> int:
    return sum(term.value for term in terms)


def _square(block: BlockConfig, traits: Traits, tokens: int) -> dict[str, float]:
    """Return the factors of the FLOPs in attention's two large products: queries by keys, and weights by values."""
    heads, _, size = block.attention.shape(block.n_embed)
    both = size + traits.rope_size + (traits.value_size or size) if traits.kv_rank else 2 * size
    return {"2": 2, "heads": heads, "(key_size + value_size)": both, "tokens²": tokens**2}


def block_flops(block: BlockConfig, tokens: int, traits: Traits = NO_TRAITS) -> int:
    """Count one sequence's FLOPs in one block: matrix products only, two per multiply-add, with no savings by masks."""
    weights = active(part for part in block_parts(block, traits) if part.is_matrix)
    return 2 * tokens * weights + Term("scores", _square(block, traits, tokens)).value


def forward_flops(model: ModelConfig, tokens: int) -> list[Term]:
    """Count one sequence's FLOPs in the model. Looking up an embedding is free, but a tied head still multiplies."""
    matrices = [part for part in model_parts(model) if part.is_matrix]
    weights = {name: active(part for part in matrices if part.component == name) for name in ("attention", "ffn")}
    d, size = model.block.n_embed, model.embed_size
    weights["lm_head"] = (model.vocab + 2 * d) * size if size else model.vocab * d
    attention, ffn, head = (Term(name, {"2": 2, "tokens": tokens, "weights": n}) for name, n in weights.items())
    return [attention, Term("scores", {"layers": model.layers} | _square(model.block, model.traits, tokens)), ffn, head]


def _cached(model: ModelConfig) -> dict[str, float]:
    """Return the factors of the number of values that one layer caches for one token."""
    if model.traits.kv_rank:
        return {"(kv_rank + rope_size)": model.traits.kv_rank + model.traits.rope_size}
    _, kv_heads, head_size = model.block.attention.shape(model.block.n_embed)
    return {"2": 2, "kv_heads": kv_heads, "head_size": head_size}


def kv_cache(model: ModelConfig, tokens: int, sequences: int = 1, value_bytes: int = 2) -> list[Term]:
    """Count the KV cache's bytes. A layer with a sliding window keeps no more tokens than the window holds."""
    window, each = model.block.attention.window, _cached(model) | {"sequences": sequences, "bytes": value_bytes}
    full = model.full_layers if window else model.layers
    terms = [
        Term("kv_cache", {"layers": full, "tokens": tokens} | each),
        Term("kv_window", {"layers": model.layers - full, "min(tokens, window)": min(tokens, window or 0)} | each),
    ]
    return [term for term in terms if term.value]


def _value_bytes(precision: Precision) -> int:
    """Return the bytes of one activation. Integer formats are for stored weights, with all else in bfloat16."""
    return 4 if precision == "float32" else 2


def inference_memory(
    model: ModelConfig, tokens: int, sequences: int = 1, precision: Precision = "bfloat16"
) -> list[Term]:
    weights = Term("weights", {"parameters": total(model_parts(model)), "bytes": BYTES[precision]})
    return [weights, *kv_cache(model, tokens, sequences, _value_bytes(precision))]


def saved_values(block: BlockConfig) -> int:
    """Count the values that the backward pass needs for one token.

    They are each norm's input and output, q, k, v and their mix, and the FFN's hidden values.
    """
    heads, kv_heads, head_size = block.attention.shape(block.n_embed)
    return 4 * block.n_embed + 2 * (heads + kv_heads) * head_size + (4 if block.ffn.gated else 2) * block.hidden_in_use


def training_memory(
    model: ModelConfig, tokens: int, sequences: int = 1, precision: Precision = "bfloat16", fused: bool = True
) -> list[Term]:
    """Count the bytes for AdamW on one device, with no checkpointing. Below float32 it keeps a float32 copy too."""
    count, size = {"parameters": total(model_parts(model))}, _value_bytes(precision)
    rows: dict[str, float] = {"sequences": sequences, "tokens": tokens}
    layers = {"layers": model.layers} | rows
    square = Term("attention_maps", layers | {"heads": model.block.attention.heads, "keys": tokens, "bytes": size})
    return [
        Term("weights", {**count, "bytes": size}),
        Term("gradients", {**count, "bytes": size}),
        Term("adamw", {**count, "bytes": 8 if size == 4 else 12}),
        Term("activations", layers | {"values": saved_values(model.block), "bytes": size}),
        *([] if fused else [square]),
        Term("logits", rows | {"vocab": model.vocab, "bytes": 4}),
    ]


def summary(model: ModelConfig, tokens: int = 1024) -> dict[str, int]:
    """Return the figures that `pyllm count --json` prints."""
    if not 1 <= tokens <= _MAX_TOKENS:
        raise Refusal(N_("tokens must be from 1 to {limit:,}."), limit=_MAX_TOKENS)
    parts = model_parts(model)
    components = by_component(parts)
    return {
        "total": total(parts),
        "active": active(parts),
        **{name: components.get(name, 0) for name in get_args(Component)},
        "forward_flops": summed(forward_flops(model, tokens)),
        "kv_bytes_per_token": summed(kv_cache(model, 1)),
    }
