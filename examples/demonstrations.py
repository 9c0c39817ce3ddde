"""The tutorial chapter's four demonstrations. Run with `python -m examples.demonstrations`."""

import torch

from pyllm_core.experiments import evaluate
from pyllm_core.nn import TransformerBlock, create_causal_mask
from pyllm_core.spec import BlockConfig, ffn_share


def share_by_expansion() -> None:
    print("1. The FFN's share of a block's weights at n_embed = 768")
    for expansion in (1, 2, 4, 8):
        block = BlockConfig.of(n_embed=768, heads=12, ffn="gelu", expansion=expansion)
        print(f"   expansion {expansion}: {ffn_share(block):.1%}")


def relu_against_gelu() -> None:
    print("2. ReLU against GELU\n          x    ReLU     GELU")
    points = torch.linspace(-3, 3, 11).tolist()
    for x, relu, gelu in zip(points, evaluate("relu", points).value, evaluate("gelu", points).value, strict=True):
        print(f"   {x:z8.1f} {relu:z7.4f} {gelu:z8.4f}")


def block_keeps_shape() -> None:
    block, x = TransformerBlock(256, 4).eval(), torch.randn(2, 32, 256)
    y = block(x, create_causal_mask(32))
    print(f"3. A block of {sum(p.numel() for p in block.parameters()):,} parameters")
    print(f"   input {tuple(x.shape)}, output {tuple(y.shape)}, mean |output - input| {(y - x).abs().mean():.4f}")


def train_against_eval() -> None:
    block, x, mask = TransformerBlock(128, 4), torch.randn(1, 8, 128), create_causal_mask(8)
    print("4. Mean difference between two runs on one input")
    for mode in ("train", "eval"):
        block.train(mode == "train")
        print(f"   {mode}: {(block(x, mask) - block(x, mask)).abs().mean():.6f}")


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        share_by_expansion()
        relu_against_gelu()
        block_keeps_shape()
        train_against_eval()
