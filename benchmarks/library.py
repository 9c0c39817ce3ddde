"""Dropout variance from the library, beside a plain PyTorch loop and beside its own matrix products alone."""

from collections.abc import Callable
from functools import partial

import torch

from benchmarks.plain_block import PlainBlock
from benchmarks.timing import milliseconds
from pyllm_core.experiments import dropout_variance, prepare
from pyllm_core.nn import FeedForward
from pyllm_core.spec import Setup


def plain_loop(setup: Setup) -> Callable[[], torch.Tensor]:
    """Return a function that runs a stock PyTorch block once for each run."""
    block, x = PlainBlock(setup.block), torch.randn(setup.run.batch, setup.run.tokens, setup.block.n_embed)
    return lambda: torch.stack([block(x) for _ in range(setup.run.runs)]).var(0)


def products(setup: Setup) -> Callable[[], object]:
    """Return a function that does the FFN's three products for all runs, which no batching can avoid."""
    ffn, rows = prepare(setup).block.ffn, setup.run.batch * setup.run.tokens * setup.run.runs // 5
    assert isinstance(ffn, FeedForward) and ffn.gate is not None
    x, gate = torch.randn(rows, setup.block.n_embed), ffn.gate
    return lambda: [(gate(x), ffn.down(ffn.up(x)))[0].shape for _ in range(5)]


if __name__ == "__main__":
    print("The library's time includes building the block; the loop's does not.")
    with torch.inference_mode():
        for n_embed in (128, 256, 512, 1024, 2048):
            setup = Setup.of(n_embed=n_embed, device="cpu")
            ours = milliseconds(partial(dropout_variance, setup))
            loop, floor = milliseconds(plain_loop(setup)), milliseconds(products(setup))
            print(
                f"{n_embed:5}: {ours:7.1f} ms, loop {loop:7.1f} ms: {loop / ours:.1f}x; products alone {floor:6.1f} ms"
            )
