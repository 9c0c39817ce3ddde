"""A short PyTorch script of one block, with only the lines that this block needs."""

from collections.abc import Sequence

from pyllm_core.spec.config import BlockConfig, Setup, Site
from pyllm_core.spec.counts import block_parts, total
from pyllm_core.spec.variants import VARIANTS, Activation

_ACTIVATIONS: dict[Activation, str] = {
    "relu": "F.relu({})",
    "gelu": "F.gelu({})",
    "gelu_tanh": 'F.gelu({}, approximate="tanh")',
    "silu": "F.silu({})",
    "relu2": "F.relu({}).square()",
    "identity": "{}",
    "sigmoid": "torch.sigmoid({})",
}
_INITS = {
    "xavier": "nn.init.xavier_uniform_(layer.weight)",
    "kaiming": 'nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")',
    "normal": "nn.init.normal_(layer.weight, std=0.02)",
}
_ROTATE = """\
def rotate(x, base={base!r}):
    tokens, size = x.shape[-2:]
    speeds = base ** -(torch.arange(0, size, 2, device=x.device) / size){stretch}
    angles = torch.arange(tokens, device=x.device)[:, None] * speeds
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x.chunk(2, -1)
    return torch.cat((first * cos - second * sin, second * cos + first * sin), -1)"""


_STRETCH = """
    speeds = torch.lerp(speeds / {stretch!r}, speeds, ((8192 * speeds / (2 * torch.pi) - 1) / 3).clamp(0, 1))"""


def _module(name: str, layers: dict[str, str], forward: list[str]) -> str:
    lines = [f"class {name}(nn.Module):", "    def __init__(self):", "        super().__init__()"]
    lines += [f"        self.{field} = {layer}" for field, layer in layers.items()]
    return "\n".join([*lines, "", "    def forward(self, x):", *(f"        {line}" for line in forward)])


def _layers(block: BlockConfig, owner: str) -> dict[str, str]:
    shapes = {part.name: part.shape for part in block_parts(block)}
    paths = [name.removesuffix(".weight") for name in shapes if name.startswith(owner) and name.endswith(".weight")]

    def layer(shape: tuple[int, ...], bias: bool) -> str:
        return _norm(block, *shape) if len(shape) == 1 else f"nn.Linear({shape[1]}, {shape[0]}, bias={bias})"

    return {path.removeprefix(owner): layer(shapes[f"{path}.weight"], f"{path}.bias" in shapes) for path in paths}


def _norm(block: BlockConfig, size: int) -> str:
    return f"nn.{'RMSNorm' if block.norm.kind == 'rmsnorm' else 'LayerNorm'}({size}, eps={block.norm.eps!r})"


def _dropped(code: str, block: BlockConfig, site: Site) -> str:
    p = block.dropout.rates()[site]
    return f"F.dropout({code}, {p!r}, self.training)" if p else code


def _attention(block: BlockConfig, causal: bool) -> str:
    heads, kv_heads, size = block.attention.shape(block.n_embed)
    p, window, qk_norm = block.dropout.rates()["attn_weights"], block.attention.window, block.attention.qk_norm
    options = ("attn_mask=near" if window else f"is_causal={causal}") + ", enable_gqa=True" * (kv_heads < heads)
    options += f", dropout_p={p!r} * self.training" if p else ""
    near = "near = torch.ones(x.size(-2), x.size(-2), dtype=torch.bool, device=x.device).tril({}).triu({})"
    normalise = ["q, k = self.q_norm(q), self.k_norm(k)"]
    forward = [
        "q, k, v = self.q(x), self.k(x), self.v(x)",
        *normalise * (qk_norm == "all"),
        "# (batch, tokens, heads * head_size) -> (batch, heads, tokens, head_size)",
        f"q, k, v = (each.unflatten(-1, (-1, {size})).transpose(1, 2) for each in (q, k, v))",
        *normalise * (qk_norm == "head"),
        *["q, k = rotate(q), rotate(k)"] * block.attention.rope,
        *([near.format(0 if causal else window - 1, 1 - window)] if window else []),
        f"mixed = F.scaled_dot_product_attention(q, k, v, {options})",
        "return self.out(mixed.transpose(1, 2).flatten(2))",
    ]
    return _module("Attention", _layers(block, "attn."), forward)


def _ffn(block: BlockConfig, name: str = "FeedForward") -> str:
    if block.ffn.experts:
        return _mixture(block)
    activation = _ACTIVATIONS[VARIANTS[block.ffn.variant].activation]
    hidden = activation.format("self.gate(x)") + " * self.up(x)" if block.ffn.gated else activation.format("self.up(x)")
    output = _dropped(f"self.down({_dropped('hidden', block, 'ffn_hidden')})", block, "ffn_output")
    return _module(name, _layers(block, "ffn."), [f"hidden = {hidden}", f"return {output}"])


def _mixture(block: BlockConfig) -> str:
    ffn, expert = block.ffn, block.replace(experts=0, drop_ffn_output=False)
    classes = [_ffn(expert, "Expert")]
    layers = {
        "router": f"nn.Linear({block.n_embed}, {ffn.experts}, bias=False)",
        "experts": f"nn.ModuleList(Expert() for _ in range({ffn.experts}))",
    }
    if ffn.shared_hidden:
        classes.append(_ffn(expert.replace(hidden=ffn.shared_hidden, drop_ffn_hidden=False), "SharedExpert"))
        layers["shared"] = "SharedExpert()"
    forward = [
        f"weights, choice = self.router(x).softmax(-1).topk({ffn.top_k})",
        *["weights = weights / weights.sum(-1, keepdim=True)"] * ffn.top_k_norm,
        f"y = {'self.shared(x)' if ffn.shared_hidden else 'torch.zeros_like(x)'}",
        "for index, expert in enumerate(self.experts):",
        "    slots = choice == index",
        "    y[slots.any(-1)] += weights[slots][:, None] * expert(x[slots.any(-1)])",
        f"return {_dropped('y', block, 'ffn_output')}",
    ]
    return "\n\n\n".join([*classes, _module("FeedForward", layers, forward)])


def _block(block: BlockConfig) -> str:
    def step(branch: str, norm: str, site: Site) -> str:
        pre = block.norm.placement == "pre"
        joined = "x + " * block.residual + _dropped(f"self.{branch}({f'self.{norm}(x)' if pre else 'x'})", block, site)
        return joined if pre else f"self.{norm}({joined})"

    norm = _norm(block, block.n_embed)
    layers = {"norm1": norm, "attn": "Attention()", "norm2": norm, "ffn": "FeedForward()"}
    forward = [f"x = {step('attn', 'norm1', 'attn_branch')}", f"return {step('ffn', 'norm2', 'ffn_branch')}"]
    return _module("Block", layers, forward)


def _build(block: BlockConfig, dtype: str) -> str:
    steps = []
    if block.init.scheme in _INITS:
        steps += [_INITS[block.init.scheme], "if layer.bias is not None:", "    nn.init.zeros_(layer.bias)"]
    if block.init.scale != 1:
        steps.append(f"layer.weight.data *= {block.init.scale!r}")
    loop = ["for layer in block.modules():", "    if isinstance(layer, nn.Linear):"] if steps else []
    body = ["block = Block()", *loop, *(f"        {step}" for step in steps), f"return block.to(torch.{dtype})"]
    return "\n    ".join(["def build():", *body])


def _comment(text: str) -> str:
    """Return the text as one line of comment, whatever characters it has."""
    return "# " + "".join(character if character.isprintable() else " " for character in text) + "\n"


def standalone_script(setup: Setup, notes: Sequence[str] = ()) -> str:
    """Write the block as a script, with each of the `notes` as a comment near its top.

    Its parameters have the names of `TransformerBlock`'s, but for experts: it keeps each in a module of its own.
    """
    block, run = setup.block, setup.run
    head = f'''\
"""A Transformer block of {total(block_parts(block)):,} parameters, from PyLLM Explorer.

Its weights come from torch's own generator, so its numbers resemble the app's without being the same.
"""
{"".join(map(_comment, notes))}
import torch
from torch import nn
from torch.nn import functional as F'''
    main = f"""\
if __name__ == "__main__":
    torch.manual_seed({run.seed})
    block = build().eval()
    x = torch.randn({run.batch}, {run.tokens}, {block.n_embed}, dtype=torch.{run.dtype})
    with torch.no_grad():
        y = block(x).float()
    print(sum(p.numel() for p in block.parameters()), "parameters")
    print("output", tuple(y.shape), "RMS", y.square().mean().sqrt().item())
"""
    stretch = _STRETCH.format(stretch=block.attention.rope_stretch) * (block.attention.rope_stretch != 1)
    rotate = [_ROTATE.format(base=block.attention.rope_base, stretch=stretch)] * block.attention.rope
    pieces = [head, *rotate, _attention(block, run.causal), _ffn(block), _block(block), _build(block, run.dtype), main]
    return "\n\n\n".join(pieces)
