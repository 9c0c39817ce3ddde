"""A pre-norm block in stock PyTorch with fused attention, for the library to be timed and tested against."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional as F

from pyllm_core.spec import BlockConfig

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"relu": F.relu, "gelu": F.gelu, "swiglu": F.silu}


class PlainBlock(nn.Module):
    """Its parameters have the names of `TransformerBlock`'s. It is causal, and has no other attention options."""

    def __init__(self, config: BlockConfig) -> None:
        super().__init__()
        d, hidden, bias = config.n_embed, config.hidden, config.ffn.has_bias
        heads, kv_heads, self.head_size = config.attention.shape(d)
        norm = nn.RMSNorm if config.norm.kind == "rmsnorm" else nn.LayerNorm
        self.norm1, self.norm2 = norm(d, eps=config.norm.eps), norm(d, eps=config.norm.eps)
        sizes = {"q": heads, "k": kv_heads, "v": kv_heads}
        self.attn = nn.ModuleDict({name: nn.Linear(d, n * self.head_size, bias=False) for name, n in sizes.items()})
        self.attn["out"] = nn.Linear(heads * self.head_size, d, bias=False)
        self.ffn = nn.ModuleDict({"up": nn.Linear(d, hidden, bias), "down": nn.Linear(hidden, d, bias)})
        if config.ffn.gated:
            self.ffn["gate"] = nn.Linear(d, hidden, bias)
        self.activation, self.drop = ACTIVATIONS[config.ffn.variant], nn.Dropout(config.dropout.rate)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm1(x)
        q, k, v = (self.attn[name](normed).unflatten(-1, (-1, self.head_size)).transpose(1, 2) for name in "qkv")
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=k.size(1) < q.size(1))
        x = x + self.drop(self.attn["out"](mixed.transpose(1, 2).flatten(2)))
        normed = self.norm2(x)
        if "gate" in self.ffn:
            hidden = self.activation(self.ffn["gate"](normed)) * self.ffn["up"](normed)
        else:
            hidden = self.activation(self.ffn["up"](normed))
        output: Tensor = x + self.drop(self.ffn["down"](hidden))
        return output
