"""Using a tab for one page after another, since a new one costs several times what a page does."""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.resources import files
from weakref import WeakKeyDictionary

from playwright.async_api import Page

from webcrawler.browser.interceptor import Interceptor
from webcrawler.browser.tab import Tab

#: A used tab that takes longer to let go of its page is replaced.
SECONDS_TO_REUSE = 5

_PROBE = files(__package__).joinpath("probe.js").read_text()
_PAGES_FOR_A_TAB = 100  # its process grows with each
_SECONDS_TO_CLOSE = 10


class TabPool:
    """Each tab has a profile and a process of its own, and shows one page at a time."""

    def __init__(self, *, is_hidden: bool) -> None:
        self._is_hidden = is_hidden
        self._idle: deque[Page] = deque()
        self._uses: WeakKeyDictionary[Page, int] = WeakKeyDictionary()
        self._interceptors: WeakKeyDictionary[Page, Interceptor] = WeakKeyDictionary()
        self._storage_scripts: WeakKeyDictionary[Page, str] = WeakKeyDictionary()

    def take(self) -> Page | None:
        return self._idle.popleft() if self._idle else None

    async def intercept(self, page: Page) -> None:
        """The last route wins, so scrapy-playwright's own, which would use the network, is never asked."""
        await page.route("**", lambda route: self._interceptors[page].answer(route))

    async def prepare(self, page: Page, interceptor: Interceptor) -> None:
        """Make a new or a used tab ready to load the interceptor's page."""
        url, self._interceptors[page] = interceptor.served.url, interceptor
        self._uses[page] = self._uses.get(page, 0) + 1
        if self._uses[page] == 1:
            await page.add_init_script(_PROBE)
            page.on("popup", lambda popup: close_quietly(popup.close))
        elif page.url.partition("#")[0] == url.partition("#")[0]:  # going there would load nothing
            await page.evaluate("history.replaceState(null, '', location.search + '?_')")
        if self._uses[page] == 2 and self._is_hidden:
            with suppress(Exception):  # this only spares Chromium drawing a toolbar for nobody
                session = await page.context.new_cdp_session(page)
                window = await session.send("Browser.getWindowForTarget")
                await session.send(
                    "Browser.setWindowBounds", window | {"bounds": {"windowState": "fullscreen"}}
                )

    async def fill_local_storage(self, page: Page, origin: str, items: dict[str, str]) -> None:
        """For each page of `origin` that the tab loads from now on."""
        script = f"if (origin === {json.dumps(origin)}) for (const item of {json.dumps([*items.items()])})"
        if self._storage_scripts.get(page) != (script := f"{script} localStorage.setItem(...item);"):
            self._storage_scripts[page] = script
            await page.add_init_script(script)

    async def release(self, page: Page, tab: Tab) -> None:
        """Keep the tab if its page has ended well and can be made to leave no trace, or else close it."""
        is_worn = self._uses.get(page, 0) >= _PAGES_FOR_A_TAB
        if tab.is_settled and not (tab.interceptor.is_live or page.workers or is_worn):
            with suppress(Exception):
                retire = "webcrawlerProbe.retire()"
                if not tab.may_change or await asyncio.wait_for(page.evaluate(retire), SECONDS_TO_REUSE):
                    await page.context.clear_cookies()
                    return self._idle.append(page)
        return await close_quietly(page.context.close)


async def close_quietly(close: Callable[[], Awaitable[object]]) -> None:
    """What has crashed or hangs cannot be closed, and must not hold up the crawl."""
    with suppress(Exception):
        await asyncio.wait_for(close(), _SECONDS_TO_CLOSE)
