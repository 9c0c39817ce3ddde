"""Closed-form parameter counts: every tensor's name and shape, with nothing allocated."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Literal, NamedTuple

from pyllm_core.spec.config import BlockConfig, FFNConfig, ModelConfig, Traits
from pyllm_core.spec.variants import WidthSteps, width_steps

Component = Literal["token_embedding", "position_embedding", "attention", "ffn", "norms", "lm_head"]
Axis = dict[str, int]
"""One axis of a tensor, as the named sizes whose product it is."""

NO_TRAITS = Traits()
_NORMS = {"one_norm": ("norm1",), "sandwich": ("norm1", "norm1_after", "norm2", "norm2_after")}


@dataclass(frozen=True)
class Part:
    """One parameter tensor, named as in the module, and how many layers hold a copy of it.

    Routed experts are stacked along the first axis, of which a token uses `top_k` entries.
    """

    component: Component
    name: str
    axes: tuple[Axis, ...]
    copies: int = 1
    top_k: int | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(prod(axis.values()) for axis in self.axes)

    @property
    def count(self) -> int:
        return self.copies * prod(self.shape)

    @property
    def active(self) -> int:
        return self.count // self.shape[0] * self.top_k if self.top_k else self.count

    @property
    def is_matrix(self) -> bool:
        return len(self.axes) > 1 and self.name.endswith(".weight")


def _linear(component: Component, name: str, rows: Axis, columns: Axis, bias: bool = False) -> Iterator[Part]:
    yield Part(component, f"{name}.weight", (rows, columns))
    if bias:
        yield Part(component, f"{name}.bias", (rows,))


def _norm(name: str, block: BlockConfig, size: Axis | None = None) -> Iterator[Part]:
    axes = (size or {"d": block.n_embed},)
    yield Part("norms", f"{name}.weight", axes)
    if block.norm.kind == "layernorm":
        yield Part("norms", f"{name}.bias", axes)


def _attention(block: BlockConfig) -> Iterator[Part]:
    attention, d = block.attention, {"d": block.n_embed}
    heads, kv_heads, head_size = attention.shape(block.n_embed)
    queries, keys = {"heads": heads, "head_size": head_size}, {"kv_heads": kv_heads, "head_size": head_size}
    for name, rows in (("q", queries), ("k", keys), ("v", keys)):
        yield from _linear("attention", f"attn.{name}", rows, d, attention.qkv_bias)
    yield from _linear("attention", "attn.out", d, queries, attention.out_bias)
    if attention.qk_norm != "off":
        for name, rows in (("q", queries), ("k", keys)):
            yield from _norm(
                f"attn.{name}_norm", block, rows if attention.qk_norm == "all" else {"head_size": head_size}
            )


def _latent_attention(block: BlockConfig, traits: Traits, kv_rank: int) -> Iterator[Part]:
    attention, d, latent = block.attention, {"d": block.n_embed}, {"kv_rank": kv_rank}
    heads, _, head_size = attention.shape(block.n_embed)
    value_size, q_input = traits.value_size or head_size, {"q_rank": traits.q_rank} if traits.q_rank else d
    if traits.q_rank:
        yield from _linear("attention", "attn.q_down", q_input, d, attention.qkv_bias)
        yield from _norm("attn.q_norm", block, q_input)
    queries = {"heads": heads, "(head_size + rope_size)": head_size + traits.rope_size}
    yield from _linear("attention", "attn.q", queries, q_input)
    cached = {"(kv_rank + rope_size)": kv_rank + traits.rope_size}
    yield from _linear("attention", "attn.kv_down", cached, d, attention.qkv_bias)
    yield from _norm("attn.kv_norm", block, latent)
    yield from _linear(
        "attention", "attn.kv_up", {"heads": heads, "(head_size + value_size)": head_size + value_size}, latent
    )
    yield from _linear("attention", "attn.out", d, {"heads": heads, "value_size": value_size}, attention.out_bias)


def _plain_ffn(name: str, block: BlockConfig, hidden: Axis) -> Iterator[Part]:
    d = {"d": block.n_embed}
    if block.ffn.gated:
        yield from _linear("ffn", f"{name}.gate", hidden, d, block.ffn.has_bias)
    yield from _linear("ffn", f"{name}.up", hidden, d, block.ffn.has_bias)
    yield from _linear("ffn", f"{name}.down", d, hidden, block.ffn.has_bias)


def _ffn(block: BlockConfig, traits: Traits) -> Iterator[Part]:
    ffn, d, experts = block.ffn, {"d": block.n_embed}, {"experts": block.ffn.experts}
    one = _plain_ffn("ffn", block, {"hidden": block.hidden})
    if not ffn.experts:
        yield from one
        return
    yield from _linear("ffn", "ffn.router", experts, d, traits.router_bias)
    yield from (replace(part, axes=(experts, *part.axes), top_k=ffn.top_k) for part in one)
    if ffn.shared_hidden:
        yield from _plain_ffn("ffn.shared", block, {"shared_hidden": ffn.shared_hidden})
    if traits.shared_gate:
        yield from _linear("ffn", "ffn.shared_gate", {"1": 1}, d)


def block_parts(block: BlockConfig, traits: Traits = NO_TRAITS) -> list[Part]:
    """Return every parameter tensor of one block."""
    parts = list(_latent_attention(block, traits, traits.kv_rank) if traits.kv_rank else _attention(block))
    if traits.sinks:
        parts.append(Part("attention", "attn.sinks", ({"heads": block.attention.heads},)))
    parts += _ffn(block, traits)
    for name in _NORMS.get(traits.wiring, ("norm1", "norm2")):
        parts += _norm(name, block)
    return parts


def model_parts(model: ModelConfig) -> list[Part]:
    """Return every parameter tensor of a model. A tied output head is the token embedding, so it is listed once."""
    block, d, vocab = model.block, {"d": model.block.n_embed}, {"vocab": model.vocab}
    embedding = {"embed_size": model.embed_size} if model.embed_size else d
    parts = [Part("token_embedding", "token_embedding.weight", (vocab, embedding))]
    if model.embed_size:
        parts += [
            *_linear("token_embedding", "project_in", d, embedding),
            *_linear("token_embedding", "project_out", embedding, d),
        ]
    if model.positions:
        parts.append(Part("position_embedding", "position_embedding.weight", ({"positions": model.positions}, d)))
    dense = model.dense_layers if block.ffn.experts else 0
    for part in block_parts(block, model.traits):
        parts.append(replace(part, copies=model.layers - dense if part.component == "ffn" else model.layers))
    dense_ffn = _plain_ffn("dense_ffn", block, {"dense_hidden": model.dense_hidden or block.hidden})
    parts += [replace(part, copies=dense) for part in dense_ffn]
    if block.norm.placement == "pre":
        parts += _norm("final_norm", block)
    head = _linear("lm_head", "lm_head", vocab, embedding, model.head_bias)
    parts += [part for part in head if not (model.tied and part.is_matrix)]
    return [part for part in parts if part.copies]


def active(parts: Iterable[Part]) -> int:
    """Count all parameters but the routed experts that a token does not use."""
    return sum(part.active for part in parts)


def total(parts: Iterable[Part]) -> int:
    return sum(part.count for part in parts)


def by_component(parts: Iterable[Part]) -> dict[Component, int]:
    counts: dict[Component, int] = {}
    for part in parts:
        counts[part.component] = counts.get(part.component, 0) + part.count
    return counts


def ffn_share(block: BlockConfig, traits: Traits = NO_TRAITS) -> float:
    """Return the FFN's share of a block's weight matrices, without biases and norms."""
    counts = by_component(part for part in block_parts(block, traits) if part.is_matrix)
    return counts["ffn"] / sum(counts.values())


def matching_width(count: Callable[[int], int], budget: int) -> int:
    """Return the hidden width whose parameter `count` is nearest the budget. The count is linear in the width."""
    step = count(2) - count(1)
    return min(max(1, 1 + round((budget - count(1)) / step)), 2**24) if step else 1


def at_budget(block: BlockConfig, budget: int) -> BlockConfig:
    """Return the block with its FFN resized to bring it nearest to `budget` parameters."""
    return block.replace(hidden=matching_width(lambda hidden: total(block_parts(block.replace(hidden=hidden))), budget))


class GatedBudget(NamedTuple):
    """The weights of a gated FFN beside those of the plain FFN at the same expansion."""

    steps: WidthSteps
    width: int
    plain: int
    gated: int

    @property
    def overshoot(self) -> float:
        return self.gated / self.plain - 1


def gated_budget(n_embed: int, ffn: FFNConfig) -> GatedBudget:
    """Compare a gated FFN with the plain one. Given a plain FFN, it takes the gated one that would replace it."""
    steps = width_steps(n_embed, ffn.expansion, ffn.multiple_of)
    width = ffn.width(n_embed) if ffn.gated else steps.rounded
    return GatedBudget(steps, width, 2 * n_embed * steps.plain, 3 * n_embed * width)
