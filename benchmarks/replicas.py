"""deploy/nginx.conf.template on loopback, in front of real replicas. Needs nginx and libnss-wrapper."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from ctypes.util import find_library
from pathlib import Path
from string import Template

from benchmarks.servers import PRODUCT, ROOT, Server, free_port, running

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
NSS_WRAPPER = find_library("nss_wrapper")


def container_settings() -> dict[str, str]:
    """Return the limits that the image runs with."""
    return dict(re.findall(r"(PYLLM_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))


@contextmanager
def behind_nginx(
    count: int, env: Mapping[str, str] | None = None, path: str = "/pyllm"
) -> Iterator[tuple[str, list[Server]]]:
    """Start `count` replicas and nginx, and yield the app's address and the replicas.

    As under Compose, the one name `app` resolves to every replica, and `path` reaches nginx and the app as typed.
    """
    base = f"/{path.strip('/')}".rstrip("/")
    port, front = free_port(), f"127.0.0.1:{free_port()}"
    hosts = [f"127.0.0.{2 + index}" for index in range(count)]
    shared = {"STREAMLIT_SERVER_BASE_URL_PATH": path, "STREAMLIT_SERVER_COOKIE_SECRET": "test", **(env or {})}
    shared["OMP_WAIT_POLICY"] = "passive"
    with ExitStack() as stack:
        replicas = []
        for host in hosts:
            command = [*PRODUCT, f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
            replicas.append(stack.enter_context(running(command, f"http://{host}:{port}{base}", shared)))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        site = Template((ROOT / "deploy" / "nginx.conf.template").read_text()).safe_substitute(
            PYLLM_LISTEN=front, PYLLM_UPSTREAM=f"app:{port}", PYLLM_PATH=path
        )
        temporary = "".join(
            f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(
            f"daemon off; pid {folder}/pid; events {{ worker_connections 1024; }} http {{ access_log off; "
            f"{temporary}\n{site} }}"
        )
        (folder / "hosts").write_text("".join(f"{host} app\n" for host in hosts))
        names = {"LD_PRELOAD": str(NSS_WRAPPER), "NSS_WRAPPER_HOSTS": str(folder / "hosts")}
        nginx = [str(NGINX), "-e", "stderr", "-c", str(folder / "nginx.conf")]
        yield stack.enter_context(running(nginx, f"http://{front}{base}", names)).url, replicas
