"""Scrapy's downloader, without a second queue for pages that have already waited in the scheduler's."""

import asyncio
from functools import cached_property
from urllib.request import getproxies

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.defer import Deferred

from webcrawler import meta
from webcrawler.frontier.frontier import Frontier
from webcrawler.handlers.errors import request_failure
from webcrawler.handlers.http import HttpHandler
from webcrawler.log_formatter import logs_each_page
from webcrawler.middlewares.short_chain import ShortChain
from webcrawler.parts import part
from webcrawler.settings import RESPONSE_MAX_ACTIVE_SIZE
from webcrawler.signals import heard_signals
from webcrawler.store.records import Ticket
from webcrawler.supervisor import Supervisor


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
        self._is_debugging = logs_each_page(settings)  # it is the engine that logs each response
        self._handler = HttpHandler(crawler)

    @cached_property
    def _short_chain(self) -> ShortChain | None:
        """None where the user has set anything that would give more middlewares work."""
        settings, spider = self.crawler.settings, self.crawler.spider
        if (
            settings["DOWNLOAD_HANDLERS"]
            or settings["PROXIES"]
            or getproxies().keys() & {"http", "https"}
            or any(hasattr(spider, name) for name in ("http_user", "http_pass", "download_timeout"))
            # Only Scrapy's chain counts towards this. Our handler has a bound of its own.
            or settings.getint("RESPONSE_MAX_ACTIVE_SIZE") != RESPONSE_MAX_ACTIVE_SIZE
        ):
            return None
        return ShortChain.of(self.middleware.middlewares)

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        ticket = meta.ticket_of(request)
        # A request that a subclass made its own may ask for a delay, or a slot of its own.
        if not ticket or ticket.request or self._needs_slots():
            return super().fetch(request)
        self.active.add(request)
        chain = self._chain_for(ticket) or self.middleware
        task = asyncio.create_task(chain.download_async(self._transfer, request))
        self._fetching.add(task)

        def forget(_: object) -> None:
            self._fetching.remove(task)
            self.active.remove(request)

        task.add_done_callback(forget)
        return Deferred.fromFuture(task)

    def fetch_robots(self, request: Request) -> bool:
        """A broad crawl has one such request for each host. False where it has to go through the engine."""
        ticket = meta.ticket_of(request)
        if self._needs_slots() or self._is_debugging or not (ticket and (chain := self._chain_for(ticket))):
            return False
        self.active.add(request)
        part(self.crawler, Supervisor).run(self._answer(chain, request))
        return True

    async def _answer(self, chain: ShortChain, request: Request) -> None:
        """All that the engine and the scraper would do for it."""
        assert request.callback and request.errback
        engine, spider = self.crawler.engine, self.crawler.spider
        try:
            outcome = await chain.download_async(self._transfer, request)
        except Exception as error:
            request.errback(request_failure(error, request))
            return
        finally:
            self.active.remove(request)
            part(self.crawler, Frontier).dispatcher.wake()
        if isinstance(outcome, Response):
            outcome.request = request
            self.signals.send_catch_log(
                signals.response_received, response=outcome, request=request, spider=spider
            )
            request.callback(outcome)
        elif engine.running:
            engine.crawl(outcome)

    def _needs_slots(self) -> bool:
        """An extension that times downloads, as a throttle does, looks up each one's slot."""
        heard = heard_signals(self.crawler)
        is_timed = signals.response_downloaded in heard or signals.request_left_downloader in heard
        return self._slots_set_the_pace or is_timed

    def _chain_for(self, ticket: Ticket) -> ShortChain | None:
        return self._short_chain if not ticket.body and "@" not in ticket.url else None

    async def _transfer(self, request: Request) -> Response:
        self.signals.send_catch_log(
            signals.request_reached_downloader, request=request, spider=self.crawler.spider
        )
        if self._short_chain:
            return await self._handler.download_request(request)
        return await self.handlers.download_request_async(request)

    async def stop(self) -> int:
        """Drop the downloads in flight, and say how many there were."""
        return sum(task.cancel() for task in self._fetching) + await super().stop()

    def close(self) -> None:
        super().close()
        self._handler.hang_up()
