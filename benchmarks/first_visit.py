"""A first visit from a phone at 8 Mbit/s, until its first chart, beside the baseline."""

from time import monotonic

from playwright.sync_api import Browser

from benchmarks.browser import chromium
from benchmarks.servers import BASELINE, PRODUCT, serve

_NETWORK = {"offline": False, "latency": 30, "downloadThroughput": 10**6, "uploadThroughput": 10**6}


def first_visit(browser: Browser, url: str) -> tuple[float, float]:
    """Return the seconds until a chart is drawn, and the megabytes that the visit downloads."""
    page, sizes = browser.new_page(viewport={"width": 390, "height": 844}), []
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", _NETWORK)
    devtools.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    start = monotonic()
    page.goto(url, wait_until="commit")
    page.locator(".main-svg").first.wait_for(timeout=60_000)
    seconds = monotonic() - start
    page.wait_for_timeout(3000)
    page.close()
    return seconds, sum(sizes) / 1e6


if __name__ == "__main__":
    with chromium() as launched:
        for name, command in (("product", PRODUCT), ("baseline", BASELINE)):
            with serve(command) as server:
                print("{:9} {:.1f} s, {:.1f} MB".format(name, *first_visit(launched, f"{server.url}/parameters")))
