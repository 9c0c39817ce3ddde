"""Other ways to connect a block's parts. `TransformerBlock.forward` is the usual one: pre-norm, with residuals."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from torch import Tensor

from pyllm_core.nn.runtime.probe import observe
from pyllm_core.spec.config import NormPlace

if TYPE_CHECKING:
    from pyllm_core.nn.block import TransformerBlock


def post_norm(block: "TransformerBlock", x: Tensor, mask: Tensor | None) -> Tensor:
    """Normalise after each residual sum, as the original Transformer does."""
    x = observe("resid_pre", x)
    attended, _weights = block.attn(x, mask)
    x = observe("resid_mid", block.norm1(x + block.drop1(attended)))
    x = observe("resid_post", block.norm2(x + block.drop2(block.ffn(x))))
    return x


def pre_norm_without_residuals(block: "TransformerBlock", x: Tensor, mask: Tensor | None) -> Tensor:
    """Replace the stream with each branch's output, instead of adding to it."""
    x = observe("resid_pre", x)
    attended, _weights = block.attn(block.norm1(x), mask)
    x = observe("resid_mid", block.drop1(attended))
    x = observe("resid_post", block.drop2(block.ffn(block.norm2(x))))
    return x


def post_norm_without_residuals(block: "TransformerBlock", x: Tensor, mask: Tensor | None) -> Tensor:
    """Replace the stream with each branch's normalised output."""
    x = observe("resid_pre", x)
    attended, _weights = block.attn(x, mask)
    x = observe("resid_mid", block.norm1(block.drop1(attended)))
    x = observe("resid_post", block.norm2(block.drop2(block.ffn(x))))
    return x


OTHER_WIRINGS: dict[tuple[NormPlace, bool], Callable[["TransformerBlock", Tensor, Tensor | None], Tensor]] = {
    ("post", True): post_norm,
    ("pre", False): pre_norm_without_residuals,
    ("post", False): post_norm_without_residuals,
}
"""By the place of the norm, and by whether the block has residual connections."""
