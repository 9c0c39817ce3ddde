"""From a change of width to the painted charts in Chromium, beside the baseline."""

from statistics import median

from playwright.sync_api import Page

from benchmarks.browser import chromium
from benchmarks.classroom import PAGES
from benchmarks.servers import BASELINE, PRODUCT, serve

# Resolves, once all is quiet, with the time from the Enter key to the frame after the last chart's redraw.
_WATCH = """() => { window.painted = new Promise(resolve => {
    let start, last, timer;
    addEventListener('keydown', () => { start = performance.now(); }, {capture: true, once: true});
    const observer = new MutationObserver(changes => {
        if (!changes.some(change => change.target.closest?.('.main-svg'))) return;
        requestAnimationFrame(() => setTimeout(() => { last = performance.now(); }));
        clearTimeout(timer);
        timer = setTimeout(() => { observer.disconnect(); resolve(last - start); }, 1200);
    });
    observer.observe(document.body, {subtree: true, childList: true, attributes: true});
}); }"""


def change_times(page: Page, url: str) -> list[float]:
    page.goto(url)
    page.locator(".main-svg").first.wait_for()
    page.wait_for_timeout(2000)
    field, times = page.get_by_test_id("stNumberInputField").and_(page.get_by_label("n_embed")), []
    for n_embed in (192, 128, 320, 384, 512, 768):
        field.fill(str(n_embed))
        page.evaluate(_WATCH)
        field.press("Enter")
        times.append(page.evaluate("window.painted"))
    return times[1:]


if __name__ == "__main__":
    with chromium() as browser:
        tab, results = browser.new_page(viewport={"width": 1440, "height": 900}), []
        for command in (PRODUCT, BASELINE):
            with serve(command) as server:
                results.append([median(change_times(tab, f"{server.url}/{name}")) for name in PAGES])
    for name, ours, theirs in zip(PAGES, *results, strict=True):
        print(f"{name:12} {ours:5.0f} ms, baseline {theirs:5.0f} ms: {theirs / ours:.1f}x")
