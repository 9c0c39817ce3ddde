"""The package, installed away from the checkout."""

import os
import shutil
import site
import subprocess
import sys

import pytest

from benchmarks.servers import ROOT, serve
from benchmarks.visitor import fetch_now


def from_wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def from_git(folder):
    """A repository of the working tree, so that uncommitted work is tested too."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_pyllm_serve(source, tmp_path):
    target = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, source(tmp_path / "source")]
    subprocess.run(install, check=True, capture_output=True)
    # -S skips the .pth file of make's editable install, through which the checkout would supply whatever is missing.
    command = [sys.executable, "-S", str(target / "bin" / "pyllm"), "serve"]
    with serve(command, {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}) as server:
        reply = fetch_now(server.url, "dropout", "v=1&lang=zh")
    assert not reply.failed
    assert "训练模式" in "".join(element.html.body for element in reply.elements)
    assert (target / "pyllm_ui" / ".streamlit" / "config.toml").read_text() == (
        ROOT / ".streamlit" / "config.toml"
    ).read_text()
