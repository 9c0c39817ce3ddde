"""Writes the script of one block."""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from textwrap import indent
from typing import Any

from torch import nn

from pyllm_core.export.specialise import specialised
from pyllm_core.nn import FeedForward, MixtureOfExperts, MultiHeadAttention, TransformerBlock, create_causal_mask
from pyllm_core.spec import BlockConfig, Setup, block_parts, total

# These take many options, so the script gets them with one set of options built in. Other classes are copied whole.
_SPECIALISED = {
    TransformerBlock: "Block",
    MultiHeadAttention: "Attention",
    FeedForward: "FeedForward",
    MixtureOfExperts: "MixtureOfExperts",
}
_IMPORTS = {
    "torch": "import torch",
    "nn": "from torch import Tensor, nn",
    "linear": "from torch.nn.functional import linear",
    "Device": "from torch.types import Device",
}
# The library draws its weights from streams of its own. The script uses torch's functions for the same distributions.
_INITS = {
    "xavier": "nn.init.xavier_uniform_({})",
    "kaiming": 'nn.init.kaiming_normal_({}, nonlinearity="relu")',
    "normal": "nn.init.normal_({}, std=0.02)",
}


class _Definitions:
    """Collects the classes and functions that a block needs, each after those that it uses."""

    def __init__(self, causal: bool) -> None:
        self.causal = causal
        self.sources: dict[str, str] = {}

    def expression(self, value: object) -> str:
        """Return code that builds the value, and define whatever that code needs."""
        if not isinstance(value, nn.Module):
            return repr(value)
        if type(value) in _SPECIALISED:
            return f"{self._specialise(value)}()"
        if isinstance(value, getattr(nn, type(value).__name__, ())):
            return f"nn.{value!r}".replace(", inplace=False", "")
        self._copy(type(value))
        return repr(value)

    def _copy(self, definition: Callable[..., Any]) -> None:
        source = re.sub(r"\n    def extra_repr.*", "", inspect.getsource(definition), flags=re.DOTALL)
        self._add(definition.__name__, source, definition.__module__)

    def _add(self, name: str, source: str, home: str) -> None:
        for node in ast.walk(ast.parse(source)):
            used = vars(sys.modules[home]).get(node.id) if isinstance(node, ast.Name) else None
            if inspect.isfunction(used) and used.__name__ not in _IMPORTS:
                self._copy(used)
        self.sources[name] = source.rstrip()

    def _specialise(self, module: nn.Module) -> str:
        forward = getattr(module, "other_wiring", None) or type(module).forward
        method = specialised(forward, module)
        if isinstance(module, TransformerBlock):
            method = self._with_its_own_mask(method)
        used = dict.fromkeys(re.findall(r"self\.(\w+)", method))
        layers = [name for name, _layer in module.named_children() if name in used]
        lines = ["def __init__(self) -> None:", "    super().__init__()"]
        for name in (*(name for name in used if name not in layers), *layers):
            lines.append(f"    self.{name} = {self.expression(getattr(module, name))}")
        name, body = _SPECIALISED[type(module)], "\n".join([*lines, "", method])
        self._add(name, f"class {name}(nn.Module):\n{indent(body, '    ')}", forward.__module__)
        return name

    def _with_its_own_mask(self, method: str) -> str:
        """Make the block's forward take `x` alone."""
        mask = "None"
        if self.causal:
            self._copy(create_causal_mask)
            mask = "create_causal_mask(x.size(-2), device=x.device)"
        method = re.sub(r", mask: [^)]+", "", method, count=1)
        return method.replace("    attended,", f"    mask = {mask}\n    attended,", 1)


def _build_function(block: BlockConfig, dtype: str) -> str:
    steps = []
    if block.init.scheme in _INITS:
        draw = _INITS[block.init.scheme]
        if block.ffn.experts:
            steps += ["for matrix in layer.weight.data.view(-1, layer.out_features, layer.in_features):"]
            steps += [f"    {draw.format('matrix')}"]
        else:
            steps += [draw.format("layer.weight")]
        steps += ["if layer.bias is not None:", "    nn.init.zeros_(layer.bias)"]
    if block.init.scale != 1:
        steps += [f"layer.weight.data *= {block.init.scale!r}"]
    lines = ["block = Block()"]
    if steps:
        linear_layers = "(nn.Linear, ExpertLinear)" if block.ffn.experts else "nn.Linear"
        lines += ["for layer in block.modules():", f"    if isinstance(layer, {linear_layers}):"]
        lines += [f"        {step}" for step in steps]
    lines += [f"return block.to(torch.{dtype})"]
    return "def build() -> Block:\n" + indent("\n".join(lines), "    ")


@lru_cache(maxsize=64)
def _code(setup: Setup) -> str:
    block, run = setup.block, setup.run
    definitions = _Definitions(run.causal)
    definitions.expression(TransformerBlock.from_config(block, device="meta"))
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
    code = "\n\n\n".join([*definitions.sources.values(), _build_function(block, run.dtype), main])
    names = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in names)
    return f"{imports}\n\n\n{code}"


def _comment(text: str) -> str:
    """Return the text as one line of comment, whatever characters it has."""
    return "# " + "".join(character if character.isprintable() else " " for character in text) + "\n"


def standalone_script(setup: Setup, notes: Sequence[str] = ()) -> str:
    """Write the block as a script that needs only torch, with each of the `notes` as a comment near its top.

    Its `Block` has the same parameter names as `TransformerBlock`, so they can load each other's state dicts.
    """
    docstring = f'''\
"""A Transformer block of {total(block_parts(setup.block)):,} parameters, from PyLLM Explorer.

Its weights come from torch's own generator, so its numbers resemble the app's without being the same.
"""
'''
    return f"{docstring}{''.join(map(_comment, notes))}\n{_code(setup)}"
