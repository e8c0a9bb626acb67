"""One page in the browser, from its response to a snapshot of what its scripts built."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from time import monotonic
from typing import Any, TypeVar

from playwright import async_api as playwright
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawler.browser.activity import Activity
from webcrawler.browser.browser import Browser, close_quietly
from webcrawler.browser.cookies import script_cookies
from webcrawler.browser.errors import BrowserLostError, CrawlClosingError, RenderError
from webcrawler.browser.interceptor import Interceptor
from webcrawler.browser.network import Network
from webcrawler.browser.snapshots import Snapshot
from webcrawler.context import context_of
from webcrawler.parse.options import Hints
from webcrawler.records import Fetched

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.06
_SECONDS_FOR_A_SNAPSHOT = 2
_SECONDS_TO_OPEN = 60
_TIMEOUTS_FOR_EXTRACTORS = 4
_LONGEST_WAIT = 3600
_NO_LIMIT = 10**9


class Tab:
    _page: playwright.Page
    _interceptor: Interceptor

    def __init__(self, crawler: Crawler, browser: Browser, network: Network) -> None:
        self._seconds = crawler.settings.getfloat("DOWNLOAD_TIMEOUT") or _NO_LIMIT
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE") or _NO_LIMIT
        self._crawler = crawler
        self._browser = browser
        self._network = network
        self._activity = Activity()
        self._context: playwright.BrowserContext | None = None
        self._closing = AsyncExitStack()
        self._has_crashed = False

    async def build(self, served: Response) -> Snapshot:
        """Run the page's scripts until it is quiet. Raises RenderError or CrawlClosingError."""
        try:
            await self._watch(self._open(served), _SECONDS_TO_OPEN)
            self._activity.restart()
            return await self._watch(self._settle(served.url), self._seconds + _SECONDS_FOR_A_SNAPSHOT)
        except TimeoutError:
            raise RenderError(f"but its scripts still ran after {self._seconds:g} s") from None
        except (RenderError, CrawlClosingError):
            raise
        except Exception as error:  # a driver that has died raises a bare Exception
            logger.debug("Rendering %s failed", served.url, exc_info=True)
            if await self._is_browser_lost():
                raise BrowserLostError from error
            raise RenderError(f"but it {'crashed' if self._has_crashed else 'could not be shown'}") from error

    async def lend(self, response: Response, work: Coroutine[Any, Any, T]) -> T | None:
        """Let extractors' `work` use the live page. None where they would not give it back."""
        self._interceptor.is_live = True
        self._page.set_default_timeout(min(self._seconds, _LONGEST_WAIT) * 1000)
        seconds = _TIMEOUTS_FOR_EXTRACTORS * self._seconds
        response.meta["playwright_page"] = self._page
        try:
            return await self._watch(work, seconds)
        except TimeoutError:
            logger.error("An extractor was stopped after %g s on %s", seconds, response.url)
            return None
        finally:
            del response.meta["playwright_page"]

    async def _watch(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        """Await `work` for `seconds` of the page's own time. Raises TimeoutError or CrawlClosingError."""
        task = asyncio.create_task(work)
        deadline, then = self._activity.seconds + seconds, monotonic()
        try:
            while True:
                await asyncio.wait([task], timeout=_TICK)
                if not self._crawler.engine.running:
                    raise CrawlClosingError
                if task.done():
                    return task.result()
                now = monotonic()
                self._activity.pass_time(now - then)
                then = now
                if self._activity.seconds > deadline:
                    raise TimeoutError
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or asyncio would log it as unheard

    async def close(self) -> None:
        await self._closing.aclose()

    async def _open(self, served: Response) -> None:
        context = self._context = await self._browser.new_context()
        self._closing.push_async_callback(lambda: close_quietly(context.close()))
        for cookie in script_cookies(served, context_of(self._crawler).credentials):
            with suppress(playwright.Error):  # Chromium is stricter than the jar
                await context.add_cookies([cookie])
        self._page = await context.new_page()
        self._interceptor = Interceptor(self._page, served, self._network, self._activity)
        self._closing.callback(self._interceptor.abandon)
        self._page.on("crash", self._crashed)
        context.on("page", lambda popup: close_quietly(popup.close()))
        await context.route("**/*", self._interceptor.answer)

    def _crashed(self, page: playwright.Page) -> None:
        self._has_crashed = True

    async def _is_browser_lost(self) -> bool:
        if self._has_crashed or not self._context:
            return not self._has_crashed
        try:
            await asyncio.wait_for(self._context.cookies(), _SECONDS_FOR_A_SNAPSHOT)
        except Exception:
            return True
        return False

    async def _settle(self, url: str) -> Snapshot:
        activity, interceptor = self._activity, self._interceptor
        await self._page.goto(url, wait_until="commit", timeout=0)
        while not interceptor.redirect:
            await asyncio.sleep(_TICK)
            try:
                activity.looked(**await self._page.evaluate("webcrawlerProbe.look()"))
                is_late = activity.seconds >= self._seconds
                if (activity.is_quiet or is_late) and (snapshot := await self._final_snapshot(url, is_late)):
                    return snapshot
            except playwright.Error as error:
                if "context was destroyed" not in error.message:  # as it is by a reload
                    raise
        return Snapshot(interceptor.served, redirect=interceptor.redirect)

    async def _final_snapshot(self, url: str, is_late: bool) -> Snapshot | None:
        """None where the page is still a shell, and may yet be filled."""
        limits = {"url": url, "mostCharacters": self._max_size}
        found = await self._page.evaluate("limits => webcrawlerProbe.snapshot(limits)", limits)
        if not found or len(body := found.pop("html").encode()) > self._max_size:
            raise RenderError("but it grew beyond DOWNLOAD_MAXSIZE")
        fetched = Fetched(
            url, 200, {b"Content-Type": [b"text/html; charset=utf-8"]}, body, flags=("rendered",)
        )
        if (await context_of(self._crawler).reader.parse(fetched, Hints(may_be_shell=True))).is_shell:
            if not self._activity.is_spent and not is_late:
                self._activity.look_again()
                return None
            if self._interceptor.missing:
                raise RenderError(f"but could not load {self._interceptor.missing}")
            if self._activity.is_waiting:
                raise RenderError(f"but it was still loading after {self._seconds:g} s")
        return None if self._interceptor.redirect else Snapshot(self._interceptor.served, body, **found)
