"""Phones, projectors, keyboards and screen readers."""

import shutil
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.servers import serve
from pyllm_ui.state.registry import PAGES
from tests.browser.actions import PHONE, at, field, go_to, settled, share, shows
from tests.conftest import require
from tests.ui.test_pages import VIEWS

TOO_WIDE = """() => [...document.querySelectorAll('html, main, .table, .diagram, .st-key-main_controls')]
    .filter(element => element.scrollWidth > element.clientWidth + 1).map(element => element.className)"""


def every_view(page, app, query=""):
    page.goto(f"{app}/sizing")
    settled(page)
    for name, view in VIEWS:
        go_to(page, f"{app}/{name.replace('home', '')}?view={view}&{query}")
        settled(page)
        expect(page.locator("[data-stale=true]")).to_have_count(0)
        expect(page.locator(".stPlotlyChart:not(:has(.main-svg))")).to_have_count(0)
        if view != "auto":
            expect(page.locator(".st-key-view [role=radio]").nth([*PAGES[name].views].index(view))).to_be_checked()
        yield f"{name}/{view}"


@pytest.mark.parametrize("query", ["lang=en&preset=gpt2&scope=model", "lang=zh"])
def test_on_a_phone_nothing_scrolls_sideways_and_the_controls_stay_in_reach(app, tab, query):
    page = tab(None, **PHONE)
    for view in every_view(page, app, query):
        assert page.evaluate(TOO_WIDE) == [], view
        chart = page.locator(".js-plotly-plot").last
        chart.scroll_into_view_if_needed()
        assert chart.bounding_box()["width"] > 300, view
        for key in ("n_embed", "heads", "ffn") if PAGES[view.split("/")[0]].controls == "block" else ():
            expect(field(page, key)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_and_no_request_leaves_the_origin(app, tab, theme):
    page, requests, found = tab(None, color_scheme=theme), [], {}
    page.on("request", lambda request: requests.append(request.url))
    page.on("websocket", lambda socket: requests.append(socket.url.replace("ws:", "http:")))

    def scan(place, selector):
        for violation in Axe().run(page, context=selector).response["violations"]:
            found[place, violation["id"]] = [node["html"][:200] + node["failureSummary"] for node in violation["nodes"]]

    for view in every_view(page, app):
        scan(view, "[data-testid=stMainBlockContainer]")
    for place in ("step=gate", "step=gate&guess=0", "step=gate&guess=2", "view=claims"):
        go_to(page, f"{app}/lesson?{place}")
        expect(page.locator(".st-key-choices, .st-key-chart_gate, .stMarkdownBadge").first).to_be_visible()
        page.wait_for_timeout(500)
        scan(place, "[data-testid=stMainBlockContainer]")
    expect(share(page).locator(".qr")).to_be_visible()
    page.wait_for_timeout(500)
    scan("share", "[role=dialog]")
    assert found == {}
    assert len(requests) > 30
    assert [url for url in requests if not url.startswith((f"{app}/", "data:", f"blob:{app}"))] == []


def test_by_keyboard_alone(app, tab):
    page = tab(f"{app}/parameters?v=1")

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} is out of the keyboard's reach")

    tab_to(".st-key-n_embed input")
    page.keyboard.press("ArrowUp")
    at(page, "n_embed=320")
    tab_to(".st-key-ffn input")
    for key in ("ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    at(page, "ffn=geglu")
    tab_to(".st-key-top a[href*=block]")
    page.keyboard.press("Enter")
    shows(page, "2 × 32 × 320")
    tab_to(".st-key-share button")
    page.keyboard.press("Enter")
    tab_to(".copy-box button")
    page.keyboard.press("Enter")
    expect(page.locator(".copy-box button")).to_have_text("Copied")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_the_qr_code_scans_to_the_public_address(tab, tmp_path):
    zbarimg = require(shutil.which("zbarimg"), "zbarimg")
    with serve(env={"PYLLM_PUBLIC_URL": "class.example:8501/llm/"}) as server:
        dialog = share(tab(f"{server.url}/block?v=1&heads=8", color_scheme="dark"))
        dialog.locator(".qr").screenshot(path=tmp_path / "qr.png")
        assert dialog.locator(".qr").bounding_box()["width"] > 500
        expect(dialog).not_to_contain_text("this computer only")
    scanned = subprocess.check_output([zbarimg, "--quiet", "--raw", "--nodbus", tmp_path / "qr.png"], text=True)
    assert scanned.strip() == "http://class.example:8501/llm/block?v=1&heads=8"


def test_on_localhost_share_says_how_to_serve_the_room(app, tab):
    expect(share(tab(app))).to_contain_text("--server.address 0.0.0.0")


def test_the_presenter_view_travels_in_the_link(app, tab):
    def type_size(page):
        return page.locator("h1").evaluate("heading => parseFloat(getComputedStyle(heading).fontSize)")

    page = tab(f"{app}/dropout?v=1")
    usual, dialog = type_size(page), share(page, "Present")
    dialog.get_by_text("Large type").click()
    at(page, "present=true")
    for label, ending in [("Heads", "hide=heads"), ("Controls beside the charts", "hide=heads%2Coptions")]:
        settled(page)
        dialog.get_by_role("button", name=label).click()
        at(page, ending)
    for opened, large in ((tab(page.url), True), (tab(page.url, **PHONE), False)):
        assert (type_size(opened) > 1.3 * usual) == large
        assert [field(opened, key).count() for key in ("n_embed", "heads", "runs")] == [1, 0, 0]
