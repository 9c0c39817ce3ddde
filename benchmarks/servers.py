"""Start a server on a free loopback port, for a benchmark or a test, and stop it afterwards."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
PRODUCT = (*STREAMLIT, str(ROOT / "app.py"))
BASELINE = (
    *STREAMLIT,
    str(ROOT / "benchmarks" / "baseline_app.py"),
    "--server.fileWatcherType=none",
    "--server.address=127.0.0.1",
    "--browser.gatherUsageStats=false",
    "--runner.postScriptGC=false",
)


class Server(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(command: Sequence[str], url: str, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Run a command, away from the checkout, until the app at `url` is healthy; stop it on leaving."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, env={**os.environ, **(env or {})}, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 180
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), direct.open(f"{url}/_stcore/health", timeout=1) as reply:
                    if reply.read() == b"ok":
                        break
                time.sleep(0.1)
            else:
                log.seek(0)
                raise RuntimeError(f"{command} did not start:\n{log.read().decode()}")
            yield Server(url, process)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(15)
            process.kill()
            process.wait()


@contextmanager
def serve(command: Sequence[str] = PRODUCT, env: Mapping[str, str] | None = None, path: str = "") -> Iterator[Server]:
    port = free_port()
    options = [f"--server.port={port}", "--server.headless=true", f"--server.baseUrlPath={path}"]
    with running([*command, *options], f"http://127.0.0.1:{port}{path}", env) as server:
        yield server
