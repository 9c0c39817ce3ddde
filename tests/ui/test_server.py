"""A real server, visited without a browser."""

import asyncio
import gzip
import re
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from benchmarks.servers import PRODUCT, serve
from benchmarks.visitor import fetch, fetch_now, visit
from tests.conftest import require

ENDLESS = "v=1&n_embed=64&runs=1000000"


def test_twenty_visitors_at_once_get_the_numbers_that_one_gets_alone(app):
    links = [(("block", "dropout", "activations")[n % 3], f"v=1&seed={n // 2}&n_embed=128") for n in range(20)]

    async def crowd(url):
        return await asyncio.gather(*(fetch(url, *link) for link in links))

    alone = [fetch_now(app, *link) for link in links]
    with serve() as fresh:
        together = asyncio.run(crowd(fresh.url))
    assert not any(reply.failed for reply in alone)
    assert [reply.charts for reply in together] == [reply.charts for reply in alone]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems answer on one loopback address only")
def test_it_listens_on_one_loopback_address_only(app):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", urlsplit(app).port))


def test_a_mistyped_setting_stops_the_server_with_its_name():
    with pytest.raises(RuntimeError, match="PYLLM_JOB_MEMORY"), serve(env={"PYLLM_JOB_MEMORY": "plenty"}):
        pass


async def eventually(url, query, wanted):
    for _ in range(100):
        if wanted(reply := await fetch(url, "dropout", query)):
            return reply
        await asyncio.sleep(0.1)
    pytest.fail(f"{query}: {reply.complaints}")


def test_a_heavy_job_blocks_no_light_page_and_stops_when_superseded_or_abandoned():
    async def scenario(url):
        async with visit(url) as hog:
            for leave in (lambda: hog.request("parameters", "v=1"), hog.leave):
                await hog.request("dropout", ENDLESS)
                await hog.until_progress()
                refused = await fetch(url, "dropout", "v=1&n_embed=64&runs=5000")
                assert "PYLLM_QUEUE_LENGTH" in refused.complaints[0]
                assert not (await fetch(url, "dropout", "v=1")).failed
                await leave()
                await eventually(url, f"v=1&n_embed=64&runs=5001&seed={id(leave)}", lambda reply: not reply.failed)

    with serve(env={"PYLLM_QUEUE_LENGTH": "0", "PYLLM_JOB_FLOPS": "1e15"}) as running:
        asyncio.run(scenario(running.url))


def test_the_time_limit_is_named():
    with serve(env={"PYLLM_JOB_SECONDS": "0.5", "PYLLM_JOB_FLOPS": "1e15"}) as running:
        assert "PYLLM_JOB_SECONDS" in fetch_now(running.url, "dropout", ENDLESS).complaints[0]


@pytest.mark.skipif(sys.platform != "linux", reason="uses prlimit")
def test_under_a_memory_cap_an_allowed_job_that_does_not_fit_is_a_message():
    prlimit = require(shutil.which("prlimit"), "prlimit")
    with serve(PRODUCT, {"PYLLM_JOB_MEMORY": "20GB"}) as running:
        subprocess.run([prlimit, f"--pid={running.process.pid}", f"--data={2 * 10**9}"], check=True)
        reply = fetch_now(running.url, "block", "v=1&n_embed=16384&device=cpu")
        assert "ran out of memory" in reply.complaints[0]
        assert not fetch_now(running.url, "block", "v=1&n_embed=1024").failed


@pytest.mark.parametrize("page", ["", "parameters", "activations", "block", "dropout"])
def test_a_page_is_under_150_kb_at_any_width(app, page):
    replies = [fetch_now(app, page, f"v=1&n_embed={d}&tokens=128&runs=4") for d in (64, 2048)]
    assert [(reply.failed, reply.size < 150_000) for reply in replies] == [(False, True)] * 2


def get(url, **headers):
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        connection.request(
            "GET", address.path, headers={key.replace("_", "-"): value for key, value in headers.items()}
        )
        reply = connection.getresponse()
        return reply.headers, reply.read()


def test_scripts_arrive_compressed_for_those_who_accept_it(app):
    script = f"{app}/" + re.search(r"static/js/index[\w.-]+\.js", get(f"{app}/")[1].decode())[0]
    plain_headers, plain = get(script)
    # The first request's own conditions must not shape the copy that everyone gets.
    for conditions in ({"range": "bytes=0-9"}, {}):
        headers, packed = get(script, accept_encoding="br, gzip;q=0.8", **conditions)
        assert (gzip.decompress(packed), headers["Vary"]) == (plain, "Accept-Encoding")
    assert len(packed) < len(plain) / 3
    assert [headers[key] for key in ("Content-Type", "Cache-Control")] == [
        plain_headers[key] for key in ("Content-Type", "Cache-Control")
    ]
    assert get(script, accept_encoding="gzip;q=0")[1] == plain
    assert "javascript" not in get(f"{app}/static/js/absent.js", accept_encoding="gzip")[0]["Content-Type"]
