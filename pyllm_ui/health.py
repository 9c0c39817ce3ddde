"""The container's health check: exits with 0 once the server has warmed up and answers."""

import os
import sys
from http.client import HTTPConnection

if __name__ == "__main__":
    path = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "").strip("/")
    server = HTTPConnection("127.0.0.1", int(os.environ.get("STREAMLIT_SERVER_PORT", "8501")), timeout=4)
    server.request("GET", f"/{path}".rstrip("/") + "/_stcore/health")
    # Any other path answers 200 too, with the app's HTML.
    sys.exit(server.getresponse().read() != b"ok")
