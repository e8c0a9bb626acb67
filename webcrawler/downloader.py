"""Scrapy's downloader, without a second queue for pages that have already waited in the scheduler's."""

import asyncio

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.defer import Deferred

from webcrawler import meta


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

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        ticket = meta.ticket_of(request)
        # A request that a subclass made its own may ask for a delay, or a slot of its own.
        if self._slots_set_the_pace or not ticket or ticket.request:
            return super().fetch(request)
        self.active.add(request)
        task = asyncio.create_task(self.middleware.download_async(self._transfer, request))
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
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            send(signals.request_left_downloader, request=request, spider=spider)

    async def stop(self) -> int:
        """Drop the downloads in flight, and say how many there were."""
        return sum(task.cancel() for task in self._fetching) + await super().stop()
