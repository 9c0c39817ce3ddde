"""A stand-in for the Hugging Face hub on loopback, serving folders as repositories."""

import re
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

TOKEN = "hf_accepted"
"""The token of the one user who has accepted every licence."""


@dataclass
class Behaviour:
    """How the hub answers. A test may change it while the hub runs."""

    gated: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)
    # A status and headers that answer every request for a file.
    failure: tuple[int, dict[str, str]] | None = None
    # The headers that a mirror leaves out.
    dropped: set[str] = field(default_factory=set)
    # The weights are said to be in Xet storage, which then answers with this status.
    xet_status: int | None = None
    # It is called with a file's name before that file is sent.
    before_sending: Callable[[str], object] = lambda _file: None


class _Hub(ThreadingHTTPServer):
    def __init__(self, root, behaviour):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.behaviour, self.requests, self.commits = root, behaviour, [], {}
        self.address = f"http://127.0.0.1:{self.server_port}"

    def commit(self, repo):
        """Record the folder as it is now, and return the hash under which it stays available."""
        files = {path.name: path.read_bytes() for path in sorted((self.root / repo).iterdir())}
        commit = sha1(b"".join(name.encode() + data for name, data in files.items())).hexdigest()
        self.commits[commit] = files
        return commit

    def answer(self, path, authorization):
        """Return the status, the headers and the body."""
        behaviour = self.behaviour
        if path == "/xet-token":
            return 200, {"X-Xet-Cas-Url": self.address, "X-Xet-Access-Token": "x", "X-Xet-Token-Expiration": 2**32}, b""
        if not (found := re.fullmatch(r"/(.+)/resolve/(\w+)/(.+)", path)):
            return behaviour.xet_status or 404, {}, b""
        repo, revision, file = found.groups()
        if behaviour.failure:
            return *behaviour.failure, b""
        if repo in behaviour.renamed:
            return 307, {"Location": f"/{behaviour.renamed[repo]}/resolve/{revision}/{file}"}, b""
        if not (self.root / repo).is_dir():
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        if repo in behaviour.gated and authorization != f"Bearer {TOKEN}":
            return 403 if authorization else 401, {"X-Error-Code": "GatedRepo"}, b""
        commit = self.commit(repo) if revision == "main" else revision
        if (data := self.commits[commit].get(file)) is None:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        headers = {"X-Repo-Commit": commit, "ETag": sha256(data).hexdigest()}
        if behaviour.xet_status and file.endswith(".safetensors"):
            headers |= {"X-Xet-Hash": headers["ETag"], "X-Xet-Refresh-Route": f"{self.address}/xet-token"}
        return 200, headers, data


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        status, headers, data = self.server.answer(self.path, self.headers["Authorization"])
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | headers).items():
            if name not in self.server.behaviour.dropped:
                self.send_header(name, str(value))
        self.end_headers()
        return data

    def do_GET(self):
        if data := self.do_HEAD():
            self.server.behaviour.before_sending(self.path.split("/")[-1])
            self.wfile.write(data)

    def log_message(self, *_args):
        pass


@contextmanager
def hub(root, behaviour=None):
    """Yield the hub's address and the list of (method, path, authorization) that it was asked for."""
    with _Hub(root, behaviour or Behaviour()) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.address, server.requests
        finally:
            server.shutdown()
