"""Saving the crawl twice a second, which bounds the work that `kill -9` can undo."""

import asyncio
from itertools import count
from time import monotonic, time

from scrapy import Request
from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from webcrawler.frontier.frontier import Frontier
from webcrawler.parts import Component, part
from webcrawler.store import database
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls

_INTERVAL = 0.5
_SAVE_TRAPS_EVERY = 4
_SLOW_SECONDS = 3
_MOST_SLOW = 3


class Checkpoints(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._store, self._supervisor = part(crawler, Writer), part(crawler, Supervisor)
        self._began = monotonic() - self._store.progress.seconds
        self._downloading_since: dict[Request, float] = {}
        crawler.signals.connect(self.spider_opened, scrapy_signals.spider_opened)
        crawler.signals.connect(self.spider_closed, scrapy_signals.spider_closed)

    def spider_opened(self) -> None:
        self._supervisor.run(self._keep_saving())

    def spider_closed(self) -> None:
        self._save(with_traps=True)

    async def _keep_saving(self) -> None:
        for number in count():
            await asyncio.sleep(_INTERVAL)
            self._save(with_traps=number % _SAVE_TRAPS_EVERY == 0)
            await asyncio.to_thread(database.checkpoint, self._store.path)

    def _save(self, *, with_traps: bool) -> None:
        store, progress, frontier = self._store, self._store.progress, part(self.crawler, Frontier)
        progress.seconds, progress.queued = monotonic() - self._began, frontier.queues.page_count
        progress.pauses = {origin: until for origin, until in progress.pauses.items() if until > time()}
        progress.slow_downloads, progress.other_requests = self._slow_downloads(), frontier.queues.other_count
        if with_traps and frontier.admission.traps:
            store.traps = frontier.admission.traps.save()
        store.commit()
        if store.failure:
            self._supervisor.fail(store.failure)

    def _slow_downloads(self) -> dict[str, float]:
        """Timed from the first save that saw them, which costs the other requests nothing."""
        now, known = monotonic(), self._downloading_since
        self._downloading_since = {
            each: known.get(each, now) for each in self.crawler.engine.downloader.active
        }
        oldest = sorted(self._downloading_since.items(), key=lambda item: item[1])[:_MOST_SLOW]
        return {
            urls.without_userinfo(request.url): now - since
            for request, since in oldest
            if now - since >= _SLOW_SECONDS and urls.parse_typed(request.url) == request.url
        }
