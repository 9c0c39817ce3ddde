"""Dropout variance from the library, beside a plain PyTorch loop and beside its own matrix products alone."""

from collections.abc import Callable
from functools import partial

import torch

from benchmarks.timing import milliseconds
from pyllm_core.experiments import dropout_variance, prepare
from pyllm_core.spec import Setup
from pyllm_core.spec.script import standalone_script


def plain_loop(setup: Setup) -> Callable[[], torch.Tensor]:
    """The exported script's block, which is stock PyTorch with fused attention, run once for each run."""
    names: dict[str, Callable[[], torch.nn.Module]] = {}
    exec(standalone_script(setup), names)
    block, x = names["build"](), torch.randn(setup.run.batch, setup.run.tokens, setup.block.n_embed)
    return lambda: torch.stack([block(x) for _ in range(setup.run.runs)]).var(0)


def products(setup: Setup) -> Callable[[], object]:
    """The FFN's three products for all runs, which no batching can avoid."""
    ffn, rows = prepare(setup).block.ffn, setup.run.batch * setup.run.tokens * setup.run.runs // 5
    assert ffn.gate is not None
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
