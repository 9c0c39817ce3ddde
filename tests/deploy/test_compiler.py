"""A CUDA build of torch compiles some kernels on first use, and the image has no compiler."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from benchmarks.servers import ROOT

# torch registers those kernels only where it finds CUDA and Triton, so this tells it that it has found them.
COMPILED_OPERATIONS = """
from torch._native import triton_utils
from torch._native.ops import bmm_outer_product
from torch.backends import python_native

triton_utils._check_runtime_available = lambda: (True, triton_utils.Version("3.6"))
bmm_outer_product.register_to_dispatch()
print(*python_native.get_dsl_operations("triton"))
"""


def compiled_operations(settings, first=""):
    env = {name: value for name, value in os.environ.items() if not name.startswith("TORCH_")} | settings
    command = [sys.executable, "-c", first + COMPILED_OPERATIONS]
    return subprocess.check_output(command, env=env, cwd=ROOT, text=True).split()


@pytest.mark.skipif(not find_spec("torch._native"), reason="this torch compiles no kernel by itself")
def test_the_image_and_the_app_tell_torch_to_use_its_prebuilt_kernels():
    of_the_image = dict(re.findall(r"(TORCH_\w+)=(\d+)", (ROOT / "Dockerfile").read_text()))
    assert "bmm" in compiled_operations({})
    assert compiled_operations(of_the_image) == compiled_operations({}, first="import pyllm_ui") == []
