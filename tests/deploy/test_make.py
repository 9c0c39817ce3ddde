"""`make` on other people's machines. Each Python here is the real one, told to report another machine."""

import shutil
import subprocess
import sys
import textwrap

import pytest
from packaging.requirements import Requirement

from benchmarks.servers import ROOT
from tests.conftest import require

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the Makefile is for Linux and macOS")

LINUX = {
    "system": "Linux",
    "machine": "x86_64",
    "libc": ("glibc", "2.36"),
    "pointer": 8,
    "free_threaded": 0,
    "ensurepip": True,
}
MAC = {"system": "Darwin", "machine": "arm64", "libc": ("", "")}

# It runs a script as the given machine would. For `-m venv` and `-m pip` it records the call and downloads nothing.
STAND_IN = """
    import importlib.util, pathlib, platform, runpy, shutil, struct, sys, sysconfig

    name, machine, arguments = {name!r}, {machine!r}, sys.argv[1:]
    if arguments[0] == "-m":
        with open("calls", "a") as calls:
            print(name, *arguments[1:], file=calls)
        if arguments[1] == "venv":
            pathlib.Path(".venv/bin").mkdir(parents=True)
            shutil.copy(sys.argv[0], ".venv/bin/python")
    elif arguments[0] != "--version":
        sys.version_info = machine["version"]
        platform.system = lambda: machine["system"]
        platform.machine = lambda: machine["machine"]
        platform.libc_ver = lambda: machine["libc"]
        struct.calcsize = lambda _: machine["pointer"]
        sysconfig.get_config_var = lambda _: machine["free_threaded"]
        importlib.util.find_spec = lambda _: machine["ensurepip"] or None
        runpy.run_path(arguments[0], run_name="__main__")
"""


class Checkout:
    """A copy of what make reads, on a machine whose PATH has only the Pythons that a test adds."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir()
        shutil.copytree(ROOT / "deploy", folder / "deploy")
        for name in ("Makefile", "requirements.txt", "pyproject.toml"):
            shutil.copy(ROOT / name, folder)
        for program in ("make", "touch"):
            (self.bin / program).symlink_to(require(shutil.which(program), program))

    def add_python(self, name, version, **differences):
        script = textwrap.dedent(STAND_IN).format(name=name, machine=LINUX | differences | {"version": version})
        (self.bin / name).write_text(f"#!{sys.executable}\n{script}")
        (self.bin / name).chmod(0o755)

    def make(self, *arguments):
        command = [self.bin / "make", *arguments]
        return subprocess.run(command, cwd=self.folder, env={"PATH": str(self.bin)}, capture_output=True, text=True)

    def calls(self):
        record = self.folder / "calls"
        return record.read_text().splitlines() if record.exists() else []

    def refusal(self, *arguments):
        """Run `make run`, which must stop with one sentence before it installs anything, and return the sentence."""
        before = self.calls()
        result = self.make("run", *arguments)
        assert result.returncode != 0
        assert self.calls() == before
        (sentence,) = (line for line in result.stderr.splitlines() if not line.startswith("make: ***"))
        return sentence


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize(
    ("default", "beside", "machine", "chosen"),
    [
        ((3, 15), (3, 14), {}, "python3.14"),
        ((3, 9), (3, 12), MAC, "python3.12"),
        ((3, 6), (3, 11), {"libc": ("glibc", "2.28")}, "python3.11"),
        ((3, 13), (3, 15), {"machine": "aarch64"}, "python3"),
    ],
)
def test_make_picks_a_supported_python_and_installs_the_command_once(checkout, default, beside, machine, chosen):
    checkout.add_python("python3", default, **machine)
    checkout.add_python(f"python3.{beside[1]}", beside, **machine)
    for _ in range(2):
        assert checkout.make("install").returncode == 0
    assert checkout.calls() == [
        f"{chosen} venv .venv",
        f"{chosen} pip install -r requirements.txt",
        f"{chosen} pip install --no-deps --editable .",
    ]


def test_make_passes_over_an_intel_python_on_apple_silicon(checkout):
    checkout.add_python("python3.11", (3, 11), **MAC | {"machine": "x86_64"})
    checkout.add_python("python3.13", (3, 13), **MAC)
    checkout.make("install")
    assert checkout.calls()[0] == "python3.13 venv .venv"


@pytest.mark.parametrize(
    ("version", "machine", "cause", "way_out"),
    [
        ((3, 15), {}, "Python 3.15", "Python 3.11 to 3.14"),
        ((3, 9), MAC, "Python 3.9", "Python 3.11 to 3.14"),
        ((3, 12), MAC | {"machine": "x86_64"}, "Intel Macs", "docker compose"),
        ((3, 9), MAC | {"machine": "x86_64"}, "Intel Macs", "docker compose"),
        ((3, 12), {"system": "Windows", "machine": "AMD64"}, "Windows", "docs/deployment.md"),
        ((3, 12), {"libc": ("musl", "1.2.5")}, "glibc 2.28", "docker compose"),
        ((3, 12), {"libc": ("glibc", "2.17")}, "glibc 2.28", "docker compose"),
        ((3, 12), {"machine": "armv7l"}, "armv7l", "ARM64"),
        ((3, 12), {"machine": "aarch64", "pointer": 4}, "32-bit", "64-bit"),
        ((3, 13), {"free_threaded": 1}, "free-threaded", "PYTHON="),
        ((3, 12), {"ensurepip": False}, "cannot make an environment", "python3.12-venv"),
    ],
)
def test_make_stops_at_once_with_the_cause_and_a_way_out(checkout, version, machine, cause, way_out):
    checkout.add_python("python3", version, **machine)
    sentence = checkout.refusal()
    assert cause in sentence
    assert way_out in sentence
    assert not (checkout.folder / ".venv").exists()


def test_make_says_when_there_is_no_python(checkout):
    assert "install Python 3.11 to 3.14" in checkout.refusal()


def test_a_python_that_is_named_is_checked_and_never_swapped(checkout):
    checkout.add_python("python3.12", (3, 12))
    checkout.add_python("mine", (3, 15))
    assert "Python 3.15" in checkout.refusal("PYTHON=mine")
    assert "missing was not found" in checkout.refusal("PYTHON=missing")


def test_an_environment_left_by_an_unsupported_python_is_named(checkout):
    checkout.add_python("python3.12", (3, 12))
    checkout.add_python("python3", (3, 15))
    subprocess.run([checkout.bin / "python3", "-m", "venv", ".venv"], cwd=checkout.folder, check=True)
    assert "delete .venv" in checkout.refusal()


@pytest.mark.parametrize(
    ("system", "release", "version", "torch"),
    [
        ("darwin", "20.6.0", "Darwin Kernel Version 20.6.0: root:xnu-7195.141.49.702.12~1", "==2.11.0"),
        ("darwin", "21.6.0", "Darwin Kernel Version 21.6.0: root:xnu-8020.240.18.709.2~1", "==2.11.0"),
        ("darwin", "22.6.0", "Darwin Kernel Version 22.6.0: root:xnu-8796.141.3~6", "==2.11.0"),
        ("darwin", "23.0.0", "Darwin Kernel Version 23.0.0: root:xnu-10002.1.13~1", "==2.13.0"),
        ("linux", "6.8.0-40-generic", "#40~22.04.3-Ubuntu SMP PREEMPT_DYNAMIC", "==2.13.0"),
        ("win32", "2022Server", "10.0.20348", "==2.13.0"),
    ],
)
def test_macos_before_14_gets_the_last_torch_that_is_built_for_it(system, release, version, torch):
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line.startswith("torch==")]
    machine = {"sys_platform": system, "platform_release": release, "platform_version": version}
    assert [str(pin.specifier) for pin in pins if not pin.marker or pin.marker.evaluate(machine)] == [torch]
