"""The crawl's own renderer, on a worker. scrapy-playwright needs a crawler, so it gets an idle one."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, cast

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.settings import Settings
from scrapy.utils.reactor import install_reactor, is_reactor_installed

from webcrawler.browser.cache import FileCache
from webcrawler.browser.calls import Call, Reply
from webcrawler.browser.errors import NoBrowserError
from webcrawler.browser.network import SHARED_KINDS, Network
from webcrawler.browser.renderer import HANDLER, Renderer, Rendering
from webcrawler.cluster.exchanges import unpack
from webcrawler.cluster.records import RenderingOrder, Setup
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials, HttpAuth
from webcrawler.parts import provide
from webcrawler.records import Fetched
from webcrawler.store.records import Ticket
from webcrawler.web import urls

#: Has the coordinator make a call, and follow redirects or not. The last argument hears if it must wait.
Requester = Callable[[Call, bool, Callable[[bool], None]], Awaitable[Any]]

_ONLY_A_BROWSER = {
    "DOWNLOAD_HANDLERS_BASE": {},
    "DOWNLOAD_HANDLERS_BY_NAME": {HANDLER: "webcrawler.middlewares.playwright.LazyPlaywrightHandler"},
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "EXTENSIONS_BASE": {},  # two of them would listen on a port
    "SPIDER_MIDDLEWARES_BASE": {},
}


class WorkerBrowser:
    def __init__(
        self, setup: Setup, cores: int, is_shell: Callable[[str, bytes], Awaitable[bool]], request: Requester
    ) -> None:
        self._setup, self._cores, self._is_shell = setup, cores, is_shell
        self._network = _CoordinatorsNetwork(request, is_signed_in=setup.parse_options.find_signouts)
        self._starting: asyncio.Task[Renderer] | None = None
        self._credentials, self._opening = Credentials([], {}, HttpAuth()), 0

    async def render(self, order: RenderingOrder, stack: AsyncExitStack) -> Rendering:
        """The page stays open until `stack` is closed. Raises FetchError or NoBrowserError."""
        self._starting = self._starting or asyncio.create_task(self._start())
        renderer = await asyncio.shield(self._starting)
        served, storage = unpack(order.served), self._credentials.browser_state.local_storage
        storage[urls.origin(served.url)] = order.local_storage
        self._opening += 1
        try:
            return await stack.enter_async_context(renderer.render(served))
        finally:
            self._opening -= 1
            if not self._opening:
                storage.clear()

    async def _start(self) -> Renderer:
        if not is_reactor_installed():
            install_reactor()  # it never runs, but scrapy-playwright insists on it
        settings = Settings(pickle.loads(self._setup.browser_settings or b"") | _ONLY_A_BROWSER)
        self._crawler, started = Crawler(_Idle, settings), asyncio.get_running_loop().create_future()
        self._crawling = asyncio.create_task(self._crawler.crawl_async(started=started))
        await asyncio.wait([started, self._crawling], return_when=asyncio.FIRST_COMPLETED)
        if self._crawling.done():
            await self._crawling
        renderer = _Renderer(self._crawler, Options.parse({}), self._is_shell, self._cores)
        provide(self._crawler.spider, renderer, self._network, self._credentials)
        return renderer

    async def close(self) -> None:
        if self._starting:
            await self._starting
            await self._crawler.stop_async()
            await self._crawling


class _Idle(Spider):
    name = "browser"
    started: asyncio.Future[None]

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> "_Idle":
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider.stay_open, signals.spider_idle)
        return spider

    def stay_open(self) -> None:
        if not self.started.done():
            self.started.set_result(None)
        raise DontCloseSpider


class _Renderer(Renderer):
    def no_browser(self, error: NoBrowserError) -> Exception:
        """The coordinator decides what follows from that: another worker may have one."""
        return error


class _CoordinatorsNetwork(Network):
    """Scripts and styles are cached here too, or each page would have the coordinator send them again."""

    def __init__(self, request: Requester, *, is_signed_in: bool) -> None:
        self._request, self._is_signed_in = request, is_signed_in
        self._cache = FileCache(self._follow)

    async def fetch(self, call: Call) -> Reply:
        # Only the coordinator can tell whether a page may have what another origin gave to a signed-in crawl.
        is_own = not self._is_signed_in or urls.origin(call.url) == urls.origin(call.page_url)
        if is_own and call.kind in SHARED_KINDS and call.method == "GET":
            return await self._cache.get(call)
        return await self._follow(call)

    async def ask(self, call: Call) -> Fetched:
        return cast("Fetched", await self._pass_on(call, follows=False))

    async def _follow(self, call: Call) -> Reply:
        return cast("Reply", await self._pass_on(call, follows=True))

    async def _pass_on(self, call: Call, *, follows: bool) -> object:
        def hold(is_held_back: bool) -> None:
            call.ticket = Ticket(call.url) if is_held_back else None

        return await self._request(replace(call, ticket=None, leader=None), follows, hold)
