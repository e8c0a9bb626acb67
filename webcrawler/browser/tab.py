"""One page in the browser, from its response to a snapshot of what its scripts built."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack
from time import monotonic
from typing import Any, TypeVar

from playwright import async_api as playwright
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawler.browser.activity import CALM_LOOKS
from webcrawler.browser.errors import render_error
from webcrawler.browser.interceptor import Interceptor
from webcrawler.browser.snapshots import Snapshot
from webcrawler.errors import CrawlClosingError

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.04
_LOOKS_WHILE_BUSY = 12  # a page that needs more is waiting for answers or timers, not for the processor
_SECONDS_FOR_A_SNAPSHOT = 2
_SECONDS_TO_OPEN = 60
_TIMEOUTS_FOR_USERS = 4
_LONGEST_WAIT = 3600
_NO_LIMIT = 10**9
# Whatever could run or navigate. A NUL is a sign of UTF-16, in which this cannot tell.
_SCRIPT = re.compile(rb"[<:]script|script:|[\s/\"']on[a-z]+\s*=|srcdoc|equiv\W+refresh|\0", re.IGNORECASE)


class Tab:
    def __init__(
        self, crawler: Crawler, interceptor: Interceptor, make_room: Callable[[], Awaitable[None]]
    ) -> None:
        self.interceptor = interceptor
        self.page: playwright.Page | None = None
        self.snapshot = Snapshot()
        self.is_settled = False
        #: What has to be done when the crawl is through with the page.
        self.closing = AsyncExitStack()
        #: Whether any script may run in it. If not, there is nothing to wait for.
        self.may_change = "Refresh" in interceptor.served.headers or bool(
            _SCRIPT.search(interceptor.served.body)
        )
        self._crawler = crawler
        self._make_room = make_room
        self._activity = interceptor.activity
        self._seconds = crawler.settings.getfloat("DOWNLOAD_TIMEOUT") or _NO_LIMIT
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE") or _NO_LIMIT
        self._limit: float = _SECONDS_TO_OPEN
        self._looks = 0

    def begin(self, page: playwright.Page, *, is_live: bool) -> None:
        """Start the time that the page's scripts have, or the user's code if the page is live."""
        self.page, self.interceptor.is_live = page, is_live
        self._activity.restart()
        self._limit = self._seconds * (_TIMEOUTS_FOR_USERS if is_live else 1)
        page.set_default_timeout(min(self._seconds, _LONGEST_WAIT) * 1000)

    async def lend(self, response: Response, work: Coroutine[Any, Any, T]) -> T | None:
        """Let extractors' `work` use the live page. None where they would not give it back."""
        assert self.page
        self.begin(self.page, is_live=True)
        await self._make_room()
        response.meta["playwright_page"] = self.page
        try:
            return await self.watch(work)
        except TimeoutError:
            logger.error("An extractor was stopped after %g s on %s", self._limit, response.url)
            return None
        finally:
            del response.meta["playwright_page"]

    async def watch(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work` for as long as the page has time. Raises TimeoutError or CrawlClosingError."""
        task, then = asyncio.create_task(work), monotonic()
        try:
            while True:
                await asyncio.wait([task], timeout=_TICK)
                if not self._crawler.engine.running:
                    raise CrawlClosingError
                if task.done():
                    return task.result()
                self._activity.pass_time((now := monotonic()) - then)
                then = now
                if self._activity.seconds > self._limit + _SECONDS_FOR_A_SNAPSHOT:
                    raise TimeoutError(f"its scripts still ran after {self._limit:g} s")
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or asyncio would log it as unheard

    async def settle(self, page: playwright.Page, is_shell: Callable[[str, bytes], Awaitable[bool]]) -> None:
        """Take the snapshot once the page is quiet, unless it is still a shell and may yet be filled."""
        activity, interceptor = self._activity, self.interceptor
        if not self.may_change:
            await page.wait_for_load_state("domcontentloaded")
            self.snapshot = await self._take_snapshot(page)
            return
        while not interceptor.redirect:
            if self._looks >= _LOOKS_WHILE_BUSY:
                await self._make_room()
            is_late = activity.seconds >= self._limit
            try:
                found = await self._look(page)
                if not (activity.is_quiet or is_late):
                    continue
                self.snapshot = await self._take_snapshot(page, found)
            except playwright.Error as error:
                if "context was destroyed" in error.message:  # by a reload; Playwright has no class for it
                    continue
                raise
            if not await is_shell(interceptor.served.url, self.snapshot.html):
                break
            if activity.is_spent or is_late:
                if interceptor.missing:
                    raise render_error(f"could not load {interceptor.missing}")
                if activity.is_waiting:
                    raise render_error(f"it was still loading after {self._limit:g} s")
                break
            activity.look_again()
        if interceptor.redirect:
            self.snapshot = Snapshot(redirect=interceptor.redirect)

    async def _look(self, page: playwright.Page) -> Any:
        """Tell the activity how the page looks. The first call has several looks, and may give a snapshot."""
        is_first = not self._looks
        if not is_first:
            await asyncio.sleep(_TICK)
        self._looks += 1
        policy = b",".join(self.interceptor.served.headers.getlist("Content-Security-Policy"))
        has_timers = b"sandbox" not in policy.lower()
        order = {
            "mayScroll": not self.interceptor.is_live,
            "tickMs": _TICK * 1000,
            "calmLooks": CALM_LOOKS if is_first and has_timers else 0,
            "limits": self._limits if is_first else None,
        }
        seen = await page.evaluate("order => webcrawlerProbe.watch(order)", order)
        self._looks += len(seen["looks"]) - 1
        for look in seen["looks"]:
            self._activity.looked(**look)
        return seen["found"]

    @property
    def _limits(self) -> dict[str, object]:
        return {"url": self.interceptor.served.url, "mostCharacters": self._max_size}

    async def _take_snapshot(self, page: playwright.Page, found: Any = None) -> Snapshot:
        found = found or await page.evaluate("limits => webcrawlerProbe.snapshot(limits)", self._limits)
        if not found or len(html := found["html"].encode()) > self._max_size:
            raise render_error("it grew beyond DOWNLOAD_MAXSIZE")
        return Snapshot(html, hash(found["text"]) or 1, found["headings"], found["id_links"])
