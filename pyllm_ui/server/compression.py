"""Serves Streamlit's scripts and styles gzipped, compressing each file only once.

Streamlit sends them uncompressed, because Starlette's gzip middleware would compress them again for every request.
Brotli would be smaller, but browsers accept it only over https, and a classroom is often served over plain http.
"""

import asyncio
import gzip
import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Each name holds a hash of the file's content, so what is kept under it never goes stale.
_ASSET = re.compile(r"/static/(js|css)/[\w.-]+\.(js|css)$")


def _accepts_gzip(headers: Headers) -> bool:
    offers = headers.get("accept-encoding", "").replace(" ", "").split(",")
    return any(re.fullmatch(r"gzip(;q=(?!0(\.0*)?$).*)?", offer) for offer in offers)


class CompressedAssets:
    """ASGI middleware. It keeps at most one copy of each of Streamlit's files, a few megabytes in all."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._kept: dict[str, tuple[bytes, dict[str, str]]] = {}
        self._compressing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asset = _ASSET.search(scope["path"]) if scope["type"] == "http" and scope["method"] == "GET" else None
        if asset and _accepts_gzip(Headers(scope=scope)):
            name = asset[0]
            if name not in self._kept:
                # A class arrives all at once, and only its first member should set off the work.
                async with self._compressing:
                    if name not in self._kept:
                        await self._keep(name, scope)
            if name in self._kept:
                body, headers = self._kept[name]
                await Response(body, headers=headers)(scope, receive, send)
                return
        await self.app(scope, receive, send)

    async def _keep(self, name: str, scope: Scope) -> None:
        """Ask the app for the whole file, and keep it compressed if it exists."""
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        async def never_disconnect() -> Message:
            return await asyncio.Future()

        await self.app({**scope, "headers": [], "extensions": {}}, never_disconnect, collect)
        start, *pieces = messages
        headers = Headers(raw=start["headers"])
        # For a file that it does not have, Streamlit answers with the app's page.
        if start["status"] != 200 or "html" in headers["content-type"]:
            return
        body = await asyncio.to_thread(gzip.compress, b"".join(piece["body"] for piece in pieces), 6)
        passed_on = {key: headers[key] for key in ("content-type", "cache-control")}
        self._kept[name] = (body, passed_on | {"content-encoding": "gzip", "vary": "Accept-Encoding"})
