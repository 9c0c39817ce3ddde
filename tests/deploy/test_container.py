"""Run by `make container-test`."""

import shutil
import signal
import subprocess

import pytest

from benchmarks.visitor import fetch_now
from tests.browser.actions import shows
from tests.deploy import engines


@pytest.mark.container
def test_the_image(tab, tmp_path):
    engine = engines.with_docker if engines.has_docker_engine() else engines.with_buildah
    print(f"Building {engine.__name__.replace('_', ' ')}")
    try:
        with engine(tmp_path) as container:
            shows(tab(f"{container.url}/block?v=1&preset=gpt2&lang=zh"), "2 × 32 × 3,072")
            refusal = fetch_now(container.url, "block", "v=1&preset=llama-7b")
            assert "500.0 MB (PYLLM_JOB_MEMORY)" in refusal.complaints[0]
            assert container.run("id", "-u") == container.run("stat", "-c", "%u", "/models") == "10001"
            assert container.run("python3", "-c", "import os; print(os.statvfs('/').f_flag & os.ST_RDONLY)") == "1"
            assert container.run("python3", "-c", "import torch; print(torch.version.cuda)") == "None"
            assert container.run("printenv", "TORCH_DISABLE_NATIVE_JIT") == "1"
            container.run(*container.health_check)
            assert container.stop() in (0, -signal.SIGTERM)
            with pytest.raises(subprocess.CalledProcessError):
                container.run(*container.health_check)
    finally:
        shutil.rmtree(tmp_path)
