"""In a broad crawl, keeping hosts that are slow or silent from filling all of CONCURRENT_REQUESTS."""

import asyncio
from itertools import count

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler.frontier.frontier import Frontier
from webcrawler.parts import Component, part
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls

# Time is counted in ticks, so that a pause of the crawl's own makes no host seem slow.
_TICK_SECONDS = 0.1
_TICKS_UNTIL_SLOW = 10
_TICKS_REMEMBERED = 100
_MOST_EXTRA_SLOTS = 240  # within the connections that the fetcher has to spare


class SlowHosts(Component):
    """Each download from a slow host adds a slot for as long as it lasts. The limit for each host stays."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        frontier = part(crawler, Frontier)
        if not (frontier.settings.is_broad and crawler.settings.getint("CONCURRENT_REQUESTS")):
            raise NotConfigured
        self._dispatcher = frontier.dispatcher
        self._first_seen: dict[Request, int] = {}
        self._slow_until: dict[str, int] = {}  # by origin
        crawler.signals.connect(self.spider_opened, signals.spider_opened)

    def spider_opened(self) -> None:
        part(self.crawler, Supervisor).run(self._watch())

    async def _watch(self) -> None:
        for tick in count():
            await asyncio.sleep(_TICK_SECONDS)
            change = min(self._count_slow(tick), _MOST_EXTRA_SLOTS) - self._dispatcher.extra_slots
            self._dispatcher.extra_slots += change
            self.crawler.engine.downloader.total_concurrency += change
            if change > 0:
                self._dispatcher.wake()

    def _count_slow(self, tick: int) -> int:
        active = self.crawler.engine.downloader.active
        self._first_seen = {request: self._first_seen.get(request, tick) for request in active}
        self._slow_until = {origin: until for origin, until in self._slow_until.items() if until > tick}
        origins = [
            urls.origin(request.url) if urls.is_web(request.url) else "" for request in self._first_seen
        ]
        for origin, since in zip(origins, self._first_seen.values(), strict=True):
            if tick - since >= _TICKS_UNTIL_SLOW:
                self._slow_until[origin] = tick + _TICKS_REMEMBERED
        return sum(origin in self._slow_until for origin in origins)
