"""The layering, the example and the docs."""

import ast
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pyllm_core.spec.families import FAMILIES
from pyllm_ui.server.settings import Settings
from pyllm_ui.state.schema import DEFAULTS

ROOT = Path(__file__).parents[1]
# Each may import only from itself and from those before it. The first match counts, so subfolders come first.
LAYERS = [
    "pyllm_core.text",
    "pyllm_core.spec",
    "pyllm_core.torch_internals",
    "pyllm_core.nn.runtime",
    "pyllm_core.nn",
    "pyllm_core.export",
    "pyllm_core.pretrained",
    "pyllm_core.frames",
    "pyllm_core.plots",
    "pyllm_core.experiments.infrastructure",
    "pyllm_core.experiments",
    "pyllm_core.training",
    "pyllm_ui.internals",
    "pyllm_ui.text",
    "pyllm_ui.state",
    "pyllm_ui.server",
    "pyllm_ui.cli",
    "pyllm_ui.widgets",
    "pyllm_ui.features",
    "pyllm_ui.shell",
    "pages",
]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for folder in ("pyllm_core", "pyllm_ui", "pages")
    for path in (ROOT / folder).rglob("*.py")
}


def imports(node):
    """The names that a module imports when it runs. Those that it needs only for annotations are left out."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def importers(*libraries):
    return {module for module, tree in SOURCES.items() if any(name.startswith(libraries) for name in imports(tree))}


def level(name):
    return next((index for index, layer in enumerate(LAYERS) if f"{name}.".startswith(f"{layer}.")), None)


def test_imports_run_one_way():
    layered = {module: tree for module, tree in SOURCES.items() if level(module) is not None}
    assert SOURCES.keys() - layered.keys() == {
        "pyllm_core.__init__", "pyllm_ui.__init__", "pyllm_ui.__main__", "pyllm_ui.health"
    }  # fmt: skip
    upwards = [
        (module, name)
        for module, tree in layered.items()
        for name in imports(tree)
        if (level(name) or 0) > level(module)
    ]
    assert upwards == []


def test_each_library_stays_in_its_place():
    assert importers("transformers") == set()
    assert not [module for module in importers("streamlit") if module.startswith(("pyllm_core", "pyllm_ui.cli"))]
    assert [module for module in importers("streamlit") if ".server." in module] == ["pyllm_ui.server.startup"]
    assert importers("streamlit.") == {"pyllm_ui.internals.streamlit_api"}


def test_private_names_of_torch_are_in_one_module():
    private = re.compile(r"\b(torch|nn|F)(\.\w+)*\._[a-z]|\b_weight=")
    assert [module for module, tree in SOURCES.items() if private.search(ast.unparse(tree))] == [
        "pyllm_core.torch_internals"
    ]


@pytest.mark.parametrize(
    ("module", "absent"), [("spec", "torch numpy pandas plotly"), ("training", "pandas plotly scipy streamlit")]
)
def test_importing_loads_only_what_is_needed(module, absent):
    code = f"import sys, pyllm_core.{module}; print(*sys.modules)"
    assert not set(absent.split()) & set(
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    )


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="looks at glibc's allocator")
def test_importing_the_library_leaves_the_allocator_alone():
    # Until it is retuned, glibc gives a block of 24 MB a mapping of its own, and sets bit 2 of its size to say so.
    code = (
        "import ctypes, pyllm_core.experiments; malloc = ctypes.CDLL(None).malloc; malloc.restype = ctypes.c_size_t; "
        "print(ctypes.c_size_t.from_address(malloc(24 * 2**20) - 8).value & 2)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "2\n"


def test_the_example_prints_the_four_demonstrations():
    output = subprocess.check_output([sys.executable, "-m", "examples.demonstrations"], cwd=ROOT, text=True)
    for expected in ("expansion 4: 66.7%", "-0.1381", "output (2, 32, 256)", "eval: 0.000000"):
        assert expected in output
    assert "train: 0.000000" not in output


def doc(name):
    return (ROOT / name).read_text(encoding="utf-8")


EXAMPLES = [
    code
    for name in ("README.md", "README.zh.md", "docs/library.md")
    for code in re.findall(r"```python\n(.*?)```", doc(name), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_docs_examples_run(code, tiny_model):
    exec(code if os.environ.get("REAL_MODELS") else code.replace('"openai-community/gpt2"', repr(str(tiny_model))), {})


def test_the_docs_name_every_key_setting_and_family():
    assert {key for key in DEFAULTS if f"`{key}`" not in doc("docs/links.md")} == {"b"}
    assert [name for name in Settings.model_fields if f"`PYLLM_{name.upper()}`" not in doc("docs/deployment.md")] == []
    assert [name for name in FAMILIES if f"`{name}`" not in doc("docs/counting.md")] == []
