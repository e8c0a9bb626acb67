"""A browser window in which the user signs in. It is theirs, so unlike a crawl's browser it has a network."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright import sync_api as playwright

from webcrawler.browser.chromium import find_chromium
from webcrawler.errors import CrawlError

_LOCAL_STORAGE = "[origin, Object.entries(localStorage).map(([name, value]) => ({name, value}))]"
_MILLISECONDS_BETWEEN_LOOKS = 250


def sign_in_by_hand(url: str, say: Callable[[str], None]) -> dict[str, Any]:
    """Playwright's storage state, as it is when the user presses Enter or closes the window."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise CrawlError("There is no screen here. Run this on your own computer, and copy the file over.")
    with playwright.sync_playwright() as driver:
        try:
            browser = driver.chromium.launch(
                executable_path=find_chromium(with_window=True),
                headless=False,
                chromium_sandbox=os.geteuid() != 0,
            )
        except playwright.Error:
            raise CrawlError(
                "No browser starts. Install Chromium, or run: playwright install chromium"
            ) from None
        context = browser.new_context(no_viewport=True)
        try:
            context.new_page().goto(url, wait_until="commit")
        except playwright.Error as error:
            cause = error.message.splitlines()[0].removeprefix("Page.goto: ").partition(" at ")[0]
            raise CrawlError(f"Cannot open the page: {cause}.") from None
        say("Sign in in the browser. Then press Enter here, or close its window.")
        state = _watch(context, _enter_pressed())
    if not (state["cookies"] or state["origins"]):
        raise CrawlError("The site has set no cookie, so there is nothing to save.")
    return state


def _enter_pressed() -> threading.Event:
    pressed = threading.Event()

    def listen() -> None:
        with suppress(OSError):
            if os.read(0, 1024):  # not sys.stdin, whose lock this would hold when Python exits
                pressed.set()

    threading.Thread(target=listen, daemon=True).start()
    return pressed


def _watch(context: playwright.BrowserContext, done: threading.Event) -> dict[str, Any]:
    """It looks again and again, since a window that has been closed tells nothing."""
    cookies: list[Any] = []
    storage: dict[str, list[Any]] = {}
    while True:
        is_last = done.is_set() or not context.pages
        with suppress(playwright.Error):
            cookies = context.cookies()
            storage.update(page.evaluate(_LOCAL_STORAGE) for page in context.pages)
        if is_last:
            origins = [{"origin": name, "localStorage": items} for name, items in storage.items() if items]
            return {"cookies": cookies, "origins": origins}
        with suppress(playwright.Error, IndexError):
            context.pages[0].wait_for_timeout(_MILLISECONDS_BETWEEN_LOOKS)
