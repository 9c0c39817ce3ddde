"""A stand-in for the Hugging Face hub on loopback, serving folders as repositories."""

from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def hub(root):
    """Yields its address and the list of (method, path, authorization) that it was asked for."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.command, self.path, self.headers["Authorization"]))
            _, owner, name, _, _, file = [*self.path.split("/"), *[""] * 5][:6]
            path = root / owner / name / file
            data = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if data else 404)
            if not data and path.parent.is_dir():
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()
