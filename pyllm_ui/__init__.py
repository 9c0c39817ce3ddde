"""What the pages share: link state, controls, charts, languages, server limits and the command line."""

import os

# Otherwise a CUDA build of torch compiles some kernels on first use, which needs a C compiler and Python's headers.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
