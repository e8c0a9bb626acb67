"""Scrapy's downloader, without a second queue for pages that have already waited in the scheduler's."""

import asyncio
from urllib.request import getproxies

from pydispatch.dispatcher import getReceivers  # type: ignore[import-untyped]
from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.downloadermiddlewares.stats import DownloaderStats
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware
from scrapy.http import Response
from twisted.internet.defer import Deferred

from webcrawler import meta
from webcrawler.middlewares.admission import AdmissionMiddleware
from webcrawler.middlewares.guard import AddressGuardMiddleware
from webcrawler.middlewares.playwright import PlaywrightMiddleware
from webcrawler.middlewares.redirect import RedirectMiddleware
from webcrawler.middlewares.stats import PageStats
from webcrawler.settings import RESPONSE_MAX_ACTIVE_SIZE
from webcrawler.store.records import Kind

# They act only on what the user's code puts into a request, and together they cost a twentieth of a crawl.
_IDLE_FOR_PAGES = (
    AddressGuardMiddleware,
    AdmissionMiddleware,
    DownloadTimeoutMiddleware,
    HttpAuthMiddleware,
    HttpProxyMiddleware,
    PlaywrightMiddleware,
    RedirectMiddleware,
    UriUserInfoMiddleware,
)


class DirectDownloader(Downloader):
    """Scrapy's slots cost time on every page, so pages pass through them only where they set the pace."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._slots_set_the_pace = bool(
            settings.getfloat("DOWNLOAD_DELAY")
            or settings.getbool("AUTOTHROTTLE_ENABLED")
            or settings.getdict("DOWNLOAD_SLOTS")
            or self.domain_concurrency != self.total_concurrency
            or self.ip_concurrency
            or settings["DOWNLOADER_MIDDLEWARES"]  # the user's may give a page a delay, or a slot of its own
        )
        self._fetching: set[asyncio.Task[Response | Request]] = set()
        self._for_pages = self._without_idle_middlewares() or self.middleware

    def _without_idle_middlewares(self) -> DownloaderMiddlewareManager | None:
        """None where the user has set anything that would give one of them work."""
        settings, spider = self.crawler.settings, self.crawler.spider
        if (
            settings["DOWNLOAD_HANDLERS"]
            or settings["PROXIES"]
            or settings["CLUSTER"]
            or getproxies().keys() & {"http", "https"}
            or any(hasattr(spider, name) for name in ("http_user", "http_pass", "download_timeout"))
            # Only `middleware` counts towards this. Our handler has a bound of its own.
            or settings.getint("RESPONSE_MAX_ACTIVE_SIZE") != RESPONSE_MAX_ACTIVE_SIZE
        ):
            return None
        needed = [
            PageStats(each.stats) if isinstance(each, DownloaderStats) else each
            for each in self.middleware.middlewares
            if not isinstance(each, _IDLE_FOR_PAGES)
        ]
        return DownloaderMiddlewareManager(*needed, crawler=self.crawler)

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        ticket = meta.ticket_of(request)
        # A request that a subclass made its own may ask for a delay, or a slot of its own.
        if self._slots_set_the_pace or not ticket or ticket.request:
            return super().fetch(request)
        self.active.add(request)
        middlewares = self._for_pages if ticket.kind is Kind.PAGE else self.middleware
        task = asyncio.create_task(middlewares.download_async(self._transfer, request))
        self._fetching.add(task)

        def forget(_: object) -> None:
            self._fetching.remove(task)
            self.active.remove(request)

        task.add_done_callback(forget)
        return Deferred.fromFuture(task)

    async def _transfer(self, request: Request) -> Response:
        send, spider = self.signals.send_catch_log, self.crawler.spider
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            if getReceivers(self.crawler, signals.response_downloaded):
                send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            if getReceivers(self.crawler, signals.request_left_downloader):
                send(signals.request_left_downloader, request=request, spider=spider)

    async def stop(self) -> int:
        """Drop the downloads in flight, and say how many there were."""
        return sum(task.cancel() for task in self._fetching) + await super().stop()
