"""Copying a link in Firefox, whose rules for the clipboard differ from Chromium's.

Mozilla's Marionette drives it, because Playwright cannot drive the Firefox ESR that distributions ship.
"""

import os
import shutil
import sys

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from benchmarks.servers import free_port
from tests.conftest import require

FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
# Another name for loopback. Unlike localhost it is not a secure context, as in a room on plain HTTP.
ROOM = "classroom.test"
# With no proxy and no look-up of names, Firefox's background services stay off the network.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.dns.localDomains": ROOM,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "intl.accept_languages": "en-US",
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    require(FIREFOX, "Firefox (on PATH, or named by $FIREFOX)")
    folder = str(tmp_path_factory.mktemp("firefox"))
    browser = Marionette(
        bin=FIREFOX,
        app="fxdesktop",
        port=free_port(),
        headless=True,
        prefs=PREFERENCES,
        workspace=folder,
        gecko_log=folder,
    )
    try:
        browser.start_session()
        browser.timeout.implicit = 30
        yield browser
    finally:
        browser.cleanup()


def pasted(firefox):
    """Leave the app, paste into a text box, and return what arrives."""
    firefox.navigate("data:text/html,<textarea></textarea>")
    box = firefox.find_element(By.TAG_NAME, "textarea")
    box.send_keys(Keys.META if sys.platform == "darwin" else Keys.CONTROL, "v")
    return Wait(firefox, 10).until(lambda _: box.get_property("value"), message="the clipboard is empty")


@pytest.mark.parametrize(("host", "secure"), [("127.0.0.1", True), (ROOM, False)])
@pytest.mark.parametrize(("by", "heads"), [("mouse", 2), ("keyboard", 8)])
def test_copy_link_puts_the_link_on_the_clipboard(app, firefox, host, secure, by, heads):
    # Each case has a link of its own, so that it cannot pass on what an earlier one copied.
    link = f"{app.replace('127.0.0.1', host)}/parameters?v=1&heads={heads}"
    firefox.navigate(link)
    assert firefox.execute_script("return window.isSecureContext") == secure
    firefox.find_element(By.CSS_SELECTOR, "[data-test-script-state=notRunning] .js-plotly-plot")
    firefox.find_element(By.CSS_SELECTOR, ".st-key-share button").click()
    button = firefox.find_element(By.CSS_SELECTOR, ".copy-box button")
    if by == "mouse":
        button.click()
    else:
        button.send_keys(Keys.ENTER)
    assert button.text == "Copied"
    assert firefox.get_active_element() == button
    assert pasted(firefox) == link
