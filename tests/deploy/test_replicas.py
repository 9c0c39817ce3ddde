import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.replicas import NGINX, NSS_WRAPPER, behind_nginx
from benchmarks.servers import ROOT
from benchmarks.visitor import fetch_now
from tests.browser.actions import at, choose, download, load_file, share, shows, type_in
from tests.conftest import require


@pytest.fixture
def cluster():
    require(NGINX and NSS_WRAPPER, "nginx with libnss-wrapper")
    with behind_nginx(2) as running:
        yield running


def sessions(page, replica):
    metrics = page.request.get(f"{replica.url}/_stcore/metrics?families=active_sessions").text()
    return int(next(line for line in metrics.splitlines() if line.startswith("active_sessions")).split()[1])


def test_one_address_spreads_and_a_stopped_replicas_visitors_carry_on(cluster, tab):
    url, replicas = cluster
    pages = [tab(f"{url}/block?v=1")]
    # All come from one address, as a class behind NAT does.
    while len(pages) < 16 and not all(sessions(pages[0], replica) for replica in replicas):
        pages.append(tab(f"{url}/block?v=1"))
    assert all(sessions(pages[0], replica) for replica in replicas)
    pages = [pages[0], pages[-1]]
    for index, page in enumerate(pages):
        type_in(page, "n_embed", 64 + 32 * index)
        shows(page, f"2 × 32 × {64 + 32 * index}")
        # A download is held by the visitor's own replica, so it fails unless routing is sticky.
        for _ in range(3):
            assert b"Input" in download(page, page.locator(".st-key-csv_stages button"))

    replicas[0].process.kill()
    survivor = replicas[1]
    for _ in range(300):
        if sessions(pages[0], survivor) == len(pages[0].context.browser.contexts):
            break
        pages[0].wait_for_timeout(100)
    for index, page in enumerate(pages):
        choose(page, "ffn", "ReLU")
        at(page, f"/pyllm/block?v=1&n_embed={64 + 32 * index}&ffn=relu")
        shows(page, f"2 × 32 × {256 + 128 * index}")
        dialog = share(page)
        expect(dialog.locator(".copy-box input")).to_have_value(page.url)
        dialog.get_by_role("tab", name="Files").click()
        load_file(page, b'{"v": 1, "page": "parameters", "heads": 2}')
        at(page, "/pyllm/parameters?v=1&heads=2")


def test_every_replica_gives_the_same_page(cluster):
    _url, replicas = cluster
    first, second = (fetch_now(replica.url, "dropout", "v=1&seed=3") for replica in replicas)
    assert first.charts == second.charts != []


def is_healthy(replica, path):
    """Run the image's health check with the environment that the replica has."""
    address = urlsplit(replica.url)
    env = {
        "STREAMLIT_SERVER_ADDRESS": address.hostname,
        "STREAMLIT_SERVER_PORT": str(address.port),
        "STREAMLIT_SERVER_BASE_URL_PATH": path,
    }
    return subprocess.run([sys.executable, "-m", "pyllm_ui.health"], cwd=ROOT, env=os.environ | env).returncode == 0


@pytest.mark.parametrize(
    ("typed", "base"), [("/", ""), ("/pyllm", "/pyllm"), ("/pyllm/", "/pyllm"), ("pyllm", "/pyllm"), ("/a/b", "/a/b")]
)
def test_the_path_works_however_it_is_typed(typed, base, tab):
    require(NGINX and NSS_WRAPPER, "nginx with libnss-wrapper")
    with behind_nginx(1, path=typed) as (url, (replica,)):
        origin = f"http://{urlsplit(url).netloc}"
        page = tab(f"{origin}{base}/block?v=1&heads=2")
        assert "pyllm_route" in [cookie["name"] for cookie in page.context.cookies(page.url)]
        assert b"Input" in download(page, page.locator(".st-key-csv_stages button"))
        expect(share(page).locator(".copy-box input")).to_have_value(f"{origin}{base}/block?v=1&heads=2")
        for start in ("/", base, f"{base}/"):
            arrival = page.request.get(f"{origin}{start}?v=1&heads=2")
            assert (arrival.status, arrival.url) == (200, f"{origin}{base}/?v=1&heads=2")
        assert is_healthy(replica, typed)
        assert not is_healthy(replica, "/elsewhere")


def websocket_status(url, origin, host):
    """Open the app's websocket with these headers, and return the HTTP status."""
    address = urlsplit(url)
    headers = {
        "Origin": origin,
        "Host": host,
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        connection.request("GET", f"{address.path}/_stcore/stream", headers=headers)
        return connection.getresponse().status


def test_the_app_needs_the_host_header_with_its_port_and_nginx_forwards_it(cluster):
    """Streamlit accepts any origin on 127.0.0.1, so only a visit by another name shows this."""
    url, replicas = cluster
    origin = "http://class.example:8080"
    assert websocket_status(replicas[0].url, origin, host="class.example") == 403
    assert websocket_status(url, origin, host="class.example:8080") == 101
