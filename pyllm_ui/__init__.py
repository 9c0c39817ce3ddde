"""The app and the `pyllm` command. docs/architecture.md describes the folders and the order of their imports."""

import os

# Otherwise a CUDA build of torch compiles some kernels on first use, which needs a C compiler and Python's headers.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
