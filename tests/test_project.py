"""The layering, the example and the installed package."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "pyllm_core/spec": ("torch", "numpy", "pyllm_core.nn", "pyllm_core.pretrained", "pyllm_core.experiments"),
    "pyllm_core/nn": ("pyllm_core.experiments", "pyllm_core.pretrained"),
    "pyllm_core/pretrained": ("pyllm_core.experiments",),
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
