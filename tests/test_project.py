"""The layering, the example and the docs."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pyllm_core.spec.families import FAMILIES
from pyllm_ui.settings import Settings
from pyllm_ui.state import DEFAULTS

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "pyllm_core/spec": ("torch", "numpy", "pyllm_core.nn", "pyllm_core.pretrained", "pyllm_core.experiments"),
    "pyllm_core/nn": ("pyllm_core.experiments", "pyllm_core.pretrained"),
    "pyllm_core/pretrained": ("pyllm_core.experiments",),
    "pyllm_core/experiments": ("pyllm_core.training",),
    "pyllm_core": ("streamlit", "plotly", "pyllm_ui", "pages", "transformers"),
    "pyllm_ui": ("pages", "transformers"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    found = {name for path in (ROOT / folder).rglob("*.py") for name in imports(path)}
    assert found
    assert not {name for name in found if name.startswith(FORBIDDEN[folder])}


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
