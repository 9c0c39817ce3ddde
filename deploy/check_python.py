"""Exit with one sentence if this Python cannot install requirements.txt. `make` runs it before any download.

It has to reach that sentence on old Pythons too, so it keeps to the syntax of Python 3.6.
"""

import platform
import struct
import sys
import sysconfig
from importlib.util import find_spec

# The Pythons for which every version in requirements.txt has a wheel. The Makefile looks for the same ones.
OLDEST, NEWEST = (3, 11), (3, 14)
OLDEST_GLIBC = (2, 28)
DOCKER = "run `docker compose up --build`"


def has_recent_glibc() -> bool:
    name, version = platform.libc_ver()
    return name == "glibc" and tuple(int(part) for part in version.split(".")[:2]) >= OLDEST_GLIBC


def obstacle() -> "str | None":
    """Return why the install would fail and what to do about it, or None if nothing is in its way."""
    system, processor, version = platform.system(), platform.machine(), sys.version_info[:2]
    python = f"Python {version[0]}.{version[1]}"
    supported = f"Python {OLDEST[0]}.{OLDEST[1]} to {NEWEST[0]}.{NEWEST[1]}"
    other_python = f"install {supported} (`make PYTHON=/path/to/python` names one), or {DOCKER}"

    if system == "Windows":
        return "The Makefile is for Linux and macOS: on Windows, type the commands in docs/deployment.md."
    if system == "Darwin" and processor != "arm64":
        return f"PyTorch is no longer built for Intel Macs: {DOCKER}, or on Apple silicon use an arm64 Python."
    if system not in ("Linux", "Darwin") or processor not in ("x86_64", "aarch64", "arm64"):
        return f"PyTorch is not built for {system} on {processor}: use Linux on x86-64 or ARM64, a Mac or Windows."
    if not OLDEST <= version <= NEWEST:
        return f"The pinned packages are not built for {python}: {other_python}."
    if struct.calcsize("P") < 8:
        return f"PyTorch is not built for a 32-bit Python: use a 64-bit {supported}."
    if sysconfig.get_config_var("Py_GIL_DISABLED") or platform.python_implementation() != "CPython":
        return f"The pinned packages are not built for PyPy or a free-threaded Python: {other_python}."
    if system == "Linux" and not has_recent_glibc():
        return f"PyTorch needs glibc {OLDEST_GLIBC[0]}.{OLDEST_GLIBC[1]} or later, which this Linux lacks: {DOCKER}."
    if find_spec("ensurepip") is None:
        package = f"python{version[0]}.{version[1]}-venv"
        return f"{python} cannot make an environment here: on Debian or Ubuntu, run `sudo apt install {package}`."
    return None


if __name__ == "__main__":
    sys.exit(obstacle())
