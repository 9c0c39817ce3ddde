"""A browser that loses its connection, as on a classroom's Wi-Fi or when the server restarts."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.servers import serve
from tests.browser.actions import at, choose, download, field, settled, shows, type_in


def forward(source, destination):
    with suppress(OSError):
        while data := source.recv(65536):
            destination.sendall(data)
    with suppress(OSError):
        destination.shutdown(socket.SHUT_RDWR)


class Connection(BaseRequestHandler):
    def handle(self):
        self.server.connections.append(self.request)
        if target := self.server.target:
            with socket.create_connection(("127.0.0.1", urlsplit(target).port)) as app:
                replies = threading.Thread(target=forward, args=(app, self.request), daemon=True)
                replies.start()
                forward(self.request, app)
                replies.join()


class Network(ThreadingTCPServer):
    """Relays connections to the server at `target`, and can cut them all."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Connection)
        self.target, self.connections = target, []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def cut(self):
        self.target = None
        while self.connections:
            with suppress(OSError):
                self.connections.pop().shutdown(socket.SHUT_RDWR)


@pytest.fixture
def network(app):
    with Network(app) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay
        relay.shutdown()
        relay.cut()


@contextmanager
def outage(page, network, back_to):
    """Keep the page disconnected while the block runs, and then wait until it has reached the server `back_to`."""
    connected = page.locator("[data-test-connection-state=CONNECTED]")
    expect(connected).to_have_count(1)
    network.cut()
    expect(connected).to_have_count(0)
    yield
    network.target = back_to
    expect(connected).to_have_count(1, timeout=90_000)


def change_settings(page):
    type_in(page, "n_embed", 96)
    at(page, "n_embed=96")
    choose(page, "ffn", "ReLU")
    at(page, "/block?v=1&n_embed=96&ffn=relu")
    shows(page, "2 × 32 × 384")
    settled(page)


def assert_it_carries_on(page):
    settled(page)
    expect(field(page, "n_embed")).to_have_value("96")
    expect(field(page, "ffn")).to_have_value("ReLU")
    at(page, "/block?v=1&n_embed=96&ffn=relu")
    type_in(page, "n_embed", 128)
    at(page, "/block?v=1&n_embed=128&ffn=relu")
    shows(page, "2 × 32 × 512")
    settled(page)
    assert b"512" in download(page, page.locator(".st-key-csv_stages button"))


def test_settings_outlast_a_lost_connection(app, network, tab):
    page = tab(f"{network.url}/block?v=1")
    change_settings(page)
    with outage(page, network, back_to=app):
        expect(field(page, "n_embed")).to_be_disabled()
    assert_it_carries_on(page)


def test_settings_outlast_a_restart_of_the_server(network, tab):
    page = tab(f"{network.url}/block?v=1")
    change_settings(page)
    with serve() as restarted:
        with outage(page, network, back_to=restarted.url):
            expect(field(page, "n_embed")).to_be_disabled()
        assert_it_carries_on(page)


def test_a_race_outlasts_a_lost_connection(app, network, tab):
    page = tab(f"{network.url}/train?v=1&variants=relu,swiglu&race_width=16&race_layers=1&steps=900")
    page.locator(".st-key-start button").click()
    cancel = page.locator(".st-key-cancel button")
    expect(cancel).to_be_visible()
    with outage(page, network, back_to=app):
        expect(cancel).to_be_disabled()
    expect(cancel).to_have_count(0, timeout=120_000)
    shows(page, re.compile("beats|too close to call", re.IGNORECASE))
