"""Rendering pages, a few at a time. Importing this imports Playwright."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import NamedTuple

from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawler.browser.browser import Browser
from webcrawler.browser.errors import BrowserLostError, CrawlClosingError
from webcrawler.browser.network import Network
from webcrawler.browser.routes import RouteAnchors
from webcrawler.browser.snapshots import Snapshot
from webcrawler.browser.tab import Tab

_TABS_FOR_A_CORE = 4
_ATTEMPTS = 3


class Rendering(NamedTuple):
    response: Response
    route_anchors: set[str]
    tab: Tab


class Tabs:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._browser = Browser(settings)
        self._network = Network(crawler)
        self._anchors = RouteAnchors()
        most = _TABS_FOR_A_CORE * (os.cpu_count() or 1)
        self._places = asyncio.Semaphore(
            settings.getint("PLAYWRIGHT_MAX_CONTEXTS")
            or min(settings.getint("CONCURRENT_REQUESTS") or most, most)
        )
        self._one_suspect = asyncio.Lock()

    @asynccontextmanager
    async def render(self, served: Response) -> AsyncIterator[Rendering]:
        """The page stays open meanwhile. Raises as `Tab.build` does."""

        async def show(url: str) -> Snapshot:
            other, snapshot = await self._build(served.replace(url=url))
            await other.close()
            return snapshot

        async with self._places:
            tab, snapshot = await self._build(served)
            try:
                anchors = await self._anchors.find(served.url, snapshot, show)
                self._crawler.stats.inc_value("browser/page_count")
                yield Rendering(snapshot.as_response(served), anchors, tab)
            finally:
                await tab.close()

    async def _build(self, served: Response, attempt: int = 1) -> tuple[Tab, Snapshot]:
        """The pages that were open when the browser crashed try again one by one, since one did it."""
        if not self._crawler.engine.running:
            raise CrawlClosingError
        tab = Tab(self._crawler, self._browser, self._network)
        try:
            async with self._one_suspect if attempt > 1 else nullcontext():
                return tab, await tab.build(served)
        except BaseException as error:
            await tab.close()
            if not isinstance(error, BrowserLostError) or attempt > _ATTEMPTS:
                raise
        return await self._build(served, attempt + 1)

    async def close(self) -> None:
        await self._browser.close()
