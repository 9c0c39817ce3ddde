import os
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings
from streamlit.components.v2 import manifest_scanner

from benchmarks.browser import CHROMIUM, chromium
from benchmarks.servers import serve
from pyllm_ui.server.jobs import jobs
from pyllm_ui.server.settings import Settings
from tests.browser.actions import settled

if sys.platform == "linux":
    # Races run at idle priority, and would starve beside the other tests unless those do too.
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
# Each AppTest would read every installed package's metadata in search of components, which takes most of its time.
manifest_scanner.scan_component_manifests = lambda *_args, **_keywords: []

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def require(found, what):
    """A missing program skips a test on a developer's machine, and fails it in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.tiny_models import save

    folder = tmp_path_factory.mktemp("models") / "gpt2"
    save(folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def offer_the_tiny_model(tiny_model):
    """In GPT-2's place, so that every page works without a download."""
    os.environ["PYLLM_MODELS"] = str(tiny_model)


@pytest.fixture
def limits(monkeypatch):
    """Sets the limits on a job for pages that run in this process."""
    return lambda **values: monkeypatch.setattr(jobs(), "limits", Settings(**values))


class Clock:
    """Stands still until a test moves it."""

    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture(autouse=True)
def clock(monkeypatch, offer_the_tiny_model):
    """The clock of the jobs in this process, so that no lease or time limit runs out on a slow machine."""
    monkeypatch.setattr(jobs(), "clock", Clock())
    return jobs().clock


@pytest.fixture(scope="session")
def app():
    """The address of a real server."""
    with serve() as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    require(CHROMIUM, "Chromium (on PATH, or named by $CHROMIUM)")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """Opens an address in a new browser context, and fails the test on any script error in it."""
    contexts, errors = [], []

    def open_tab(url, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1440, "height": 900}, "locale": "en-US", **options})
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        if url:
            page.goto(url)
            settled(page)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert errors == []
