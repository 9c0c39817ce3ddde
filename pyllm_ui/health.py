"""The container's health check: exits with 0 once the server has warmed up and answers."""

import os
import sys
from http.client import HTTPConnection

# A server that listens on every interface is asked on loopback.
_LOOPBACK = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}

if __name__ == "__main__":
    address = os.environ.get("STREAMLIT_SERVER_ADDRESS", "")
    port = int(os.environ.get("STREAMLIT_SERVER_PORT", "8501"))
    path = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "").strip("/")
    server = HTTPConnection(_LOOPBACK.get(address, address), port, timeout=4)
    server.request("GET", f"/{path}".rstrip("/") + "/_stcore/health")
    # Any other path answers 200 too, with the app's HTML.
    sys.exit(server.getresponse().read() != b"ok")
