"""Saving the crawl twice a second, which bounds the work that `kill -9` can undo."""

import asyncio
from itertools import count
from time import monotonic, time

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawler.extensions.base import CrawlExtension
from webcrawler.store import database

_INTERVAL = 0.5
_SAVE_TRAPS_EVERY = 4


class Checkpoints(CrawlExtension):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._began = monotonic() - self.context.progress.seconds
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    def spider_opened(self) -> None:
        self.context.run_task(self._keep_saving())

    def spider_closed(self) -> None:
        self._save(with_traps=True)

    async def _keep_saving(self) -> None:
        for number in count():
            await asyncio.sleep(_INTERVAL)
            self._save(with_traps=number % _SAVE_TRAPS_EVERY == 0)
            await asyncio.to_thread(database.checkpoint, self.context.store.path)

    def _save(self, *, with_traps: bool) -> None:
        context, progress = self.context, self.context.progress
        # Feeds first: one that appends is not filled again, so it must hold every page that is stored.
        for file in context.feed_files:
            if not file.closed:
                file.flush()
        if context.failure:
            return
        progress.seconds = monotonic() - self._began
        progress.queued = context.queues.ticket_count
        progress.pauses = {origin: until for origin, until in progress.pauses.items() if until > time()}
        if with_traps and context.gate.traps:
            context.store.traps = context.gate.traps.save()
        context.store.commit()
        if context.store.failure:
            context.fail(context.store.failure)
