"""What a person does in the browser."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

PHONE = {
    "viewport": {"width": 390, "height": 844},
    "is_mobile": True,
    "has_touch": True,
    "user_agent": "Mozilla/5.0 (Linux; Android 15) Chrome/140.0 Mobile Safari/537.36",
}


def settled(page):
    expect(page.locator(".js-plotly-plot .main-svg").first).to_be_attached()
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def field(page, key):
    return page.locator(f".st-key-{key} input")


def type_in(page, key, value):
    field(page, key).fill(str(value))
    field(page, key).press("Enter")


def choose(page, key, label):
    field(page, key).click()
    page.get_by_role("option", name=label, exact=True).click()


def menu(page, title):
    page.locator(".st-key-top a", has_text=title).click()


def at(page, ending):
    expect(page).to_have_url(re.compile(re.escape(ending) + "$"))


def shows(page, words):
    expect(page.get_by_test_id("stMain")).to_contain_text(words)


def share(page, tab=None):
    page.locator(".st-key-share button").click()
    dialog = page.get_by_role("dialog")
    if tab:
        dialog.get_by_role("tab", name=tab).click()
    return dialog


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path().read_bytes()


def load_file(page, data):
    file = {"name": "mine.json", "mimeType": "application/json", "buffer": data}
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)


def go_to(page, url):
    """Open an address without loading the app's code again, as Back and Forward do."""
    assert "v=1" not in url, "The app adds the version to the address, which is how we know that it has answered."
    page.evaluate("url => { history.pushState(null, '', url); dispatchEvent(new PopStateEvent('popstate')); }", url)
    expect(page).to_have_url(re.compile(r"\?v=1"))
