"""Build the Dockerfile and start it: with Docker where an engine answers, and otherwise with buildah."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

from benchmarks.servers import ROOT, free_port, running


class Container(NamedTuple):
    url: str
    run: object
    health_check: list
    stop: object


def output(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout.strip()


def has_docker_engine():
    return shutil.which("docker") and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


@contextmanager
def with_docker(_folder):
    name, port = f"pyllm-test-{uuid4().hex[:8]}", free_port()
    output("docker", "build", "--tag", name, ROOT)
    start = [
        "docker",
        "run",
        "--rm",
        "--name",
        name,
        "--read-only",
        "--tmpfs=/tmp",
        f"--publish=127.0.0.1:{port}:8501",
        name,
    ]
    try:
        with running(start, f"http://127.0.0.1:{port}") as server:
            (image,) = json.loads(output("docker", "image", "inspect", name))

            def stop():
                output("docker", "stop", name)
                return server.process.wait(15)

            yield Container(
                server.url,
                lambda *command: output("docker", "exec", name, *command),
                image["Config"]["Healthcheck"]["Test"][1:],
                stop,
            )
    finally:
        output("docker", "image", "rm", "--force", name)


def local_build_options():
    """pip's settings for this machine, where it has a mirror or a folder of wheels."""
    options = ["--volume=/etc/ssl/certs:/etc/ssl/certs:ro"]
    options += [f"--build-arg={name}" for name in ("PIP_INDEX_URL", "PIP_FIND_LINKS", "PIP_CERT") if name in os.environ]
    if wheels := os.environ.get("PIP_FIND_LINKS"):
        options += [f"--volume={wheels}:{wheels}:ro", "--build-arg=TORCH_INDEX="]
    return options


@contextmanager
def with_buildah(folder):
    """Needs root. The base is made with debootstrap, so that no image has to be pulled."""
    buildah = ["buildah", "--storage-driver=vfs", f"--root={folder}/store", f"--runroot={folder}/run"]
    output(
        "debootstrap",
        "--variant=minbase",
        "--include=python3,python3-venv,ca-certificates",
        "bookworm",
        folder / "base",
    )
    base = output(*buildah, "from", "scratch")
    output(*buildah, "add", base, folder / "base", "/")
    output(*buildah, "config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
    output(*buildah, "commit", "--rm", base, "base")
    build = ["build", "--isolation=chroot", "--format=docker", "--build-arg=BASE_IMAGE=localhost/base", "--tag=app"]
    output(*buildah, *build, *local_build_options(), ROOT)
    config = json.loads(output(*buildah, "inspect", "--type=image", "app"))["Docker"]["config"]
    root, port = output(*buildah, "mount", output(*buildah, "from", "--pull-never", "app")), free_port()

    # `buildah run` has no read-only root, so the image is entered as a runtime would: its own user and environment.
    mounts = (
        'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && mount -t tmpfs tmpfs "$0/tmp" '
        '&& mount --rbind /dev "$0/dev" && mount --rbind /proc "$0/proc" && mount --rbind /sys "$0/sys" && exec "$@"'
    )
    enter = ["unshare", "--mount", "sh", "-c", mounts, root, "chroot", f"--userspec={config['User']}", root]
    enter += ["env", "-i", f"--chdir={config['WorkingDir']}", *config["Env"]]
    enter += ["STREAMLIT_SERVER_ADDRESS=127.0.0.1", f"STREAMLIT_SERVER_PORT={port}"]
    with running([*enter, *config["Entrypoint"]], f"http://127.0.0.1:{port}") as server:

        def stop():
            server.process.terminate()
            return server.process.wait(10)

        yield Container(server.url, lambda *command: output(*enter, *command), config["Healthcheck"]["Test"][1:], stop)
