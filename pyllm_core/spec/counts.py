"""Closed-form parameter counts: every tensor's name and shape, with nothing allocated."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Literal, NamedTuple

from pyllm_core.spec.config import BlockConfig, FFNConfig, ModelConfig
from pyllm_core.spec.variants import WidthSteps, width_steps

Component = Literal["token_embedding", "position_embedding", "attention", "ffn", "norms", "lm_head"]
Axis = dict[str, int]
"""One axis of a tensor, as the named sizes whose product it is."""


@dataclass(frozen=True)
class Part:
    """One parameter tensor, named as in the module, and how many layers hold a copy of it."""

    component: Component
    name: str
    axes: tuple[Axis, ...]
    copies: int = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(prod(axis.values()) for axis in self.axes)

    @property
    def count(self) -> int:
        return self.copies * prod(self.shape)


def _linear(component: Component, name: str, rows: Axis, columns: Axis, bias: bool) -> Iterator[Part]:
    yield Part(component, f"{name}.weight", (rows, columns))
    if bias:
        yield Part(component, f"{name}.bias", (rows,))


def _norm(name: str, block: BlockConfig) -> Iterator[Part]:
    for tensor in ("weight", "bias") if block.norm.kind == "layernorm" else ("weight",):
        yield Part("norms", f"{name}.{tensor}", ({"d": block.n_embed},))


def block_parts(block: BlockConfig) -> list[Part]:
    attention, ffn = block.attention, block.ffn
    heads, kv_heads, head_size = attention.shape(block.n_embed)
    d, hidden = {"d": block.n_embed}, {"hidden": block.hidden}
    queries, keys = {"heads": heads, "head_size": head_size}, {"kv_heads": kv_heads, "head_size": head_size}
    return [
        *_linear("attention", "attn.q", queries, d, attention.qkv_bias),
        *_linear("attention", "attn.k", keys, d, attention.qkv_bias),
        *_linear("attention", "attn.v", keys, d, attention.qkv_bias),
        *_linear("attention", "attn.out", d, queries, attention.out_bias),
        *(_linear("ffn", "ffn.gate", hidden, d, ffn.has_bias) if ffn.gated else ()),
        *_linear("ffn", "ffn.up", hidden, d, ffn.has_bias),
        *_linear("ffn", "ffn.down", d, hidden, ffn.has_bias),
        *_norm("norm1", block),
        *_norm("norm2", block),
    ]


def model_parts(model: ModelConfig) -> list[Part]:
    """A tied output head is the token embedding, so it is listed once."""
    d, vocab = {"d": model.block.n_embed}, {"vocab": model.vocab}
    parts = [Part("token_embedding", "token_embedding.weight", (vocab, d))]
    if model.positions:
        parts.append(Part("position_embedding", "position_embedding.weight", ({"positions": model.positions}, d)))
    parts += [replace(part, copies=model.layers) for part in block_parts(model.block)]
    if model.block.norm.placement == "pre":
        parts += _norm("final_norm", model.block)
    if not model.tied:
        parts.append(Part("lm_head", "lm_head.weight", (vocab, d)))
    return parts


def total(parts: Iterable[Part]) -> int:
    return sum(part.count for part in parts)


def by_component(parts: Iterable[Part]) -> dict[Component, int]:
    counts: dict[Component, int] = {}
    for part in parts:
        counts[part.component] = counts.get(part.component, 0) + part.count
    return counts


def matrix_counts(block: BlockConfig) -> dict[Component, int]:
    """Attention's and the FFN's weights, without biases and norms."""
    return by_component(part for part in block_parts(block) if len(part.axes) == 2)


def ffn_share(block: BlockConfig) -> float:
    """The FFN's share of a block's weight matrices."""
    counts = matrix_counts(block)
    return counts["ffn"] / sum(counts.values())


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
    """For a plain FFN, the budget of the gated one that would replace it."""
    steps = width_steps(n_embed, ffn.expansion, ffn.multiple_of)
    width = ffn.width(n_embed) if ffn.gated else steps.rounded
    return GatedBudget(steps, width, 2 * n_embed * steps.plain, 3 * n_embed * width)
