"""What running a block takes, worked out before anything is allocated."""

from collections.abc import Callable
from typing import NamedTuple

from pyllm_core.spec.config import Setup
from pyllm_core.spec.counts import block_parts, total
from pyllm_core.spec.repair import repair
from pyllm_core.spec.sizing import block_flops

# Drawing or storing one value takes about as long as this many FLOPs of a matrix product.
_FLOPS_PER_VALUE = 100
# Dropout runs and sampled sequences are batched up to this many activation values.
_CHUNK_VALUES = 2**23
_SIZES = (
    "tokens", "batch", "runs", "hidden", "multiple_of", "heads", "head_size", "experts", "shared_hidden", "n_embed",
    "expansion",
)  # fmt: skip


class Cost(NamedTuple):
    """An upper estimate of peak bytes, and of work in FLOPs with an allowance for element-wise steps."""

    memory: int
    flops: int

    def within(self, limit: "Cost") -> bool:
        return self.memory <= limit.memory and self.flops <= limit.flops

    def then(self, other: "Cost") -> "Cost":
        """Return the cost of doing this work and then the other, when each frees its memory."""
        return Cost(max(self.memory, other.memory), self.flops + other.flops)

    @classmethod
    def largest(cls, *costs: "Cost") -> "Cost":
        """Return the smallest limit that each of several separate jobs is within."""
        return cls(max(cost.memory for cost in costs), max(cost.flops for cost in costs))


def _activation_values(setup: Setup) -> int:
    """Count the values that one forward pass creates."""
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
    """Estimate the bytes of one pass, with the wider copies that statistics need. Tests hold it above real peaks."""
    block, run = setup.block, setup.run
    heads, _, head_size = block.attention.shape(block.n_embed)
    per_token = 116 * block.n_embed + 32 * heads * head_size + 34 * block.hidden_in_use + (16 * heads + 2) * run.tokens
    if block.ffn.experts:
        per_token += 16 * (block.ffn.top_k * block.n_embed + block.ffn.experts)
    return run.batch * run.tokens * per_token * (2 if run.dtype == "float64" else 1)


def passes_per_chunk(setup: Setup) -> int:
    """Return how many passes to batch: enough to keep the matrix products busy, few enough to stay in cache."""
    rows = setup.run.batch * setup.run.tokens
    return max(1, _CHUNK_VALUES // _activation_values(setup), min(setup.block.n_embed // 2, 1024) // rows)


def estimate(setup: Setup, passes: int = 1) -> Cost:
    """Estimate the cost of building the block and running its input through it `passes` times."""
    weights, values = total(block_parts(setup.block)), _activation_values(setup)
    size = {"float64": 8, "float32": 4}.get(setup.run.dtype, 2)
    memory = weights * size + _activation_bytes(setup) * min(passes, passes_per_chunk(setup))
    one_pass = setup.run.batch * block_flops(setup.block, setup.run.tokens) + _FLOPS_PER_VALUE * values
    return Cost(memory, _FLOPS_PER_VALUE * weights + passes * one_pass)


def scale_down(setup: Setup, cost: Callable[[Setup], Cost], limit: Cost) -> Setup | None:
    """Halve whichever size is most out of the ordinary until the cost is within the limit; None if it never is."""
    smaller = scale_down_together([setup], cost, limit)
    return smaller[0] if smaller else None


def scale_down_together(setups: list[Setup], cost: Callable[..., Cost], limit: Cost) -> list[Setup] | None:
    """Scale several setups down by the same steps, so that they stay comparable. `cost` takes them all."""
    while not (now := cost(*setups)).within(limit):
        over = 0 if now.memory > limit.memory else 1
        for size in _most_unusual_first(setups):
            smaller = [_halved(setup, size) for setup in setups]
            # A halving that saves next to nothing would only lose one of the visitor's settings.
            if cost(*smaller)[over] < 0.95 * now[over]:
                setups = smaller
                break
        else:
            return None
    return setups


def _most_unusual_first(setups: list[Setup]) -> list[str]:
    """Return the sizes that can be halved, ordered by how far any setup's is above the usual one."""

    def excess(size: str, setup: Setup) -> float:
        now, width = setup.options(), setup.block.n_embed
        usual = Setup().options() | {"hidden": 4 * width, "shared_hidden": 4 * width}
        usual |= {"head_size": 64, "heads": max(4, width // 64), "experts": 8}
        return float((now[size] or 0) / usual[size])

    return sorted(_SIZES, key=lambda size: -max(excess(size, setup) for setup in setups))


def _halved(setup: Setup, size: str) -> Setup:
    now = setup.options()
    if size == "expansion":
        return setup.replace(expansion=max(min(0.5, now["expansion"]), now["expansion"] / 2))
    # Narrowing keeps the block's proportions: its head size, its KV grouping and its FFN ratio.
    keys = ("n_embed", "heads", "kv_heads", "hidden", "shared_hidden") if size == "n_embed" else (size,)
    halves = {key: max(2 if key == "runs" else 1, now[key] // 2) for key in keys if now[key]}
    return Setup.of(**repair(now | halves))
