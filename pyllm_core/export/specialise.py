"""Reduces a module's `forward` to the lines that this one module runs.

The text is edited in place, so its comments and layout stay as they were written.
"""

import ast
import inspect
import re
from collections.abc import Callable
from textwrap import dedent, indent
from typing import Any

from torch import nn


def _replace(source: str, node: ast.expr, text: str) -> str:
    # ast counts columns in bytes.
    lines = source.encode().splitlines(keepends=True)
    assert node.end_lineno is not None and node.end_col_offset is not None
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    return before.decode() + text + after.decode()


def _replace_lines(source: str, node: ast.stmt, text: str) -> str:
    lines = source.splitlines(keepends=True)
    return "".join([*lines[: node.lineno - 1], text, *lines[node.end_lineno :]])


def _branch_taken(source: str, node: ast.If, module: nn.Module) -> str:
    """Return the lines of the branch that the module takes, moved out to the level of the `if`."""
    lines, end_of_body = source.splitlines(keepends=True), node.body[-1].end_lineno
    assert end_of_body is not None
    if eval(ast.unparse(node.test), {"self": module}):
        taken = lines[node.lineno : end_of_body]
    elif node.orelse and node.orelse[0].col_offset == node.col_offset:
        return "".join(lines[end_of_body : node.end_lineno]).replace("elif", "if", 1)
    else:
        taken = lines[end_of_body + 1 : node.end_lineno]  # This skips the `else:`.
    return indent(dedent("".join(taken)), " " * node.col_offset)


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _drops_nothing(layer: object) -> bool:
    return isinstance(layer, nn.Dropout) and layer.p == 0


def _simplify_once(source: str, module: nn.Module) -> str:
    """Apply the first simplification that fits, or return the source as it is."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.If() if _names(node.test) == {"self"}:
                return _replace_lines(source, node, _branch_taken(source, node, module))
            case ast.Call(ast.Name("observe"), [_name, tensor]):
                return _replace(source, node, ast.unparse(tensor))
            case ast.Call(ast.Attribute(ast.Name("self"), layer), [tensor]) if _drops_nothing(getattr(module, layer)):
                return _replace(source, node, ast.unparse(tensor))
            case ast.Call(function, arguments, [ast.keyword("probe")]):
                return _replace(source, node, ast.unparse(ast.Call(function, arguments, [])))
            case ast.Assign([ast.Name(target)], ast.Name(value)) if target == value:
                return _replace_lines(source, node, "")
    return source


def specialised(forward: Callable[..., Any], module: nn.Module) -> str:
    """Return the source of `forward` as a method of the module, without probes, idle dropouts or untaken branches."""
    source = dedent(inspect.getsource(forward))
    owner = next(iter(inspect.signature(forward).parameters))
    source = re.sub(r"^def \w+\([^,]+", "def forward(self", source).replace(f"{owner}.", "self.")
    while (simpler := _simplify_once(source, module)) != source:
        source = simpler
    return source
