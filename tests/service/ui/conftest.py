"""One browser and one service for all the tests of the web interface. Each test brings a site of its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.cli import Cli
from tests.service.client import Client

# This list replaces Playwright's, so it also names the features that would use the network by themselves.
UNWANTED_FEATURES = """WebUIOmniboxPopup WebUIOmniboxAimPopup InitialWebUI WebUIReloadButton RenderDocument
    PaintHolding MediaRouter OptimizationHints NetworkTimeServiceQuerying AimEnabled PreconnectToSearch
    LensOverlay HttpsUpgrades HttpsFirstBalancedModeAutoEnable DestroyProfileOnBrowserClose"""
# Most of a test's time would go into starting processes, and drawing the browser's own controls.
THRIFT = [
    f"--disable-features={','.join(UNWANTED_FEATURES.split())}",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
    "--in-process-gpu",
    "--disable-gpu",
    "--disable-site-isolation-trials",
    "--renderer-process-limit=1",
    "--process-per-site",
]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    service = Client(Cli(tmp_path_factory.mktemp("interface")))
    yield service
    service.process.kill()


@pytest.fixture(scope="session")
def browse(chromium):
    """`@browse` runs a function with a page, in a thread: Playwright cannot share the tests' event loop."""

    def launch():
        playwright = running.enter_context(sync_playwright())
        browser = running.enter_context(playwright.chromium.launch(executable_path=chromium, args=THRIFT))
        context = browser.new_context(
            ignore_https_errors=True, timezone_id="Asia/Tokyo", reduced_motion="reduce"
        )
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        return context.new_page()

    def with_page(use):
        errors.clear()
        page.set_viewport_size({"width": 1000, "height": 640})
        try:
            use(page)
        finally:
            for other in page.context.pages[1:]:
                other.close()
            page.goto("about:blank")
            page.context.clear_cookies()
        assert errors == []

    running, errors = ExitStack(), []
    with ThreadPoolExecutor(1) as thread:
        page = thread.submit(launch).result()
        yield lambda use: thread.submit(with_page, use).result()
        thread.submit(running.close).result()
