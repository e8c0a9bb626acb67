"""One browser and one service for all the tests of the web interface. Each test brings a site of its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.cli import Cli
from tests.service.client import Client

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
        return running.enter_context(playwright.chromium.launch(executable_path=chromium))

    def with_page(use):
        errors = []
        with browser.new_context(ignore_https_errors=True, timezone_id="Asia/Tokyo") as context:
            context.set_default_timeout(60_000)
            context.on("weberror", lambda error: errors.append(error.error))
            use(context.new_page())
        assert errors == []

    running = ExitStack()
    with ThreadPoolExecutor(1) as thread:
        browser = thread.submit(launch).result()
        yield lambda use: thread.submit(with_page, use).result()
        thread.submit(running.close).result()
