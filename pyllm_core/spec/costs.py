"""What running a block takes, worked out before anything is allocated."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyllm_core.spec.config import Setup
from pyllm_core.spec.counts import block_parts, total
from pyllm_core.spec.repair import repair
from pyllm_core.spec.sizing import block_flops

# Drawing or storing one value takes about as long as this many FLOPs of a matrix product.
_FLOPS_PER_VALUE = 100
# Dropout runs and sampled sequences are batched up to this many activation values.
_CHUNK_VALUES = 2**23


class Cost(NamedTuple):
    """An upper estimate of peak bytes, and of work in FLOPs with an allowance for element-wise steps."""

    memory: int
    flops: int

    def within(self, limit: "Cost") -> bool:
        return self.memory <= limit.memory and self.flops <= limit.flops

    def then(self, other: "Cost") -> "Cost":
        """This work and then the other, each freeing its memory."""
        return Cost(max(self.memory, other.memory), self.flops + other.flops)


def _activation_values(setup: Setup) -> int:
    """The values that one forward pass creates."""
    block, run = setup.block, setup.run
    heads, _, head_size = block.attention.shape(block.n_embed)
    per_token = (
        8 * block.n_embed
        + 8 * heads * head_size
        + 4 * (block.hidden_in_use + block.ffn.experts)
        + (4 * heads + 1) * run.tokens
    )
    return run.batch * run.tokens * per_token


def _activation_bytes(setup: Setup) -> int:
    """One pass's tensors and the wider copies that statistics are taken on; the tests hold it above measured peaks."""
    block, run = setup.block, setup.run
    heads, _, head_size = block.attention.shape(block.n_embed)
    per_token = 104 * block.n_embed + 32 * heads * head_size + 34 * block.hidden_in_use + (16 * heads + 2) * run.tokens
    if block.ffn.experts:
        per_token += 16 * (block.ffn.top_k * block.n_embed + block.ffn.experts)
    return run.batch * run.tokens * per_token * (2 if run.dtype == "float64" else 1)


def passes_per_chunk(setup: Setup) -> int:
    """How many forward passes to batch: enough to keep the matrix products busy, few enough to stay in cache."""
    rows = setup.run.batch * setup.run.tokens
    return max(1, _CHUNK_VALUES // _activation_values(setup), min(setup.block.n_embed // 2, 1024) // rows)


def estimate(setup: Setup, passes: int = 1) -> Cost:
    """Building the block and running the input through it `passes` times, in chunks."""
    weights, values = total(block_parts(setup.block)), _activation_values(setup)
    size = {"float64": 8, "float32": 4}.get(setup.run.dtype, 2)
    memory = weights * size + _activation_bytes(setup) * min(passes, passes_per_chunk(setup))
    one_pass = setup.run.batch * block_flops(setup.block, setup.run.tokens) + _FLOPS_PER_VALUE * values
    return Cost(memory, _FLOPS_PER_VALUE * weights + passes * one_pass)


def scale_down(setup: Setup, cost: Callable[[Setup], Cost], limit: Cost) -> Setup | None:
    """Halve whichever size is most out of the ordinary until the cost is within the limit; None if it never is."""
    while not (now := cost(setup)).within(limit):
        smaller = (Setup.of(**repair(setup.options() | change)) for change in _halvings(setup))
        over = 0 if now.memory > limit.memory else 1
        # A halving that saves next to nothing would only lose one of the visitor's settings.
        if (found := next((s for s in smaller if cost(s)[over] < 0.95 * now[over]), None)) is None:
            return None
        setup = found
    return setup


def _halvings(setup: Setup) -> list[dict[str, Any]]:
    now = setup.options()
    usual = Setup().options() | {"hidden": 4 * now["n_embed"], "head_size": 64, "heads": max(4, now["n_embed"] // 64)}
    usual |= {"experts": 8, "shared_hidden": usual["hidden"]}

    def half(*keys: str) -> dict[str, Any]:
        return {key: max(2 if key == "runs" else 1, now[key] // 2) for key in keys if now[key]}

    sizes = ("tokens", "batch", "runs", "hidden", "multiple_of", "heads", "head_size", "experts", "shared_hidden")
    changes = {key: half(key) for key in sizes}
    # Narrowing keeps the block's proportions: its head size, its KV grouping and its FFN ratio.
    changes["n_embed"] = half("n_embed", "heads", "kv_heads", "hidden", "shared_hidden")
    changes["expansion"] = {"expansion": max(0.5, now["expansion"] / 2)}
    return [changes[key] for key in sorted(changes, key=lambda key: -(now[key] or 0) / usual[key])]
