"""Each page in each feed once, however often the crawl is interrupted.

A feed that overwrites, or whose file is new, gets the stored pages again. One that goes on from an earlier
run gets only those that were stored and had not yet come out of the pipelines.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

from scrapy import signals
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, ItemFilter

from webcrawler.feeds.storages import WatchedFileStorage
from webcrawler.frontier.frontier import Frontier
from webcrawler.items import Page
from webcrawler.parts import Component, part
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor


class _InPipelines(NamedTuple):
    url: str | None
    is_refill: bool = False


# The user's pipelines may turn a page into any other item. They run in its task, and so do the feeds.
_current: ContextVar[_InPipelines] = ContextVar("page_in_pipelines")


class FeedResume(Component):
    """An item pipeline, ahead of all others."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        self._store = part(crawler, Writer)
        self._unfed = self._store.progress.unfed
        self._refilling: asyncio.Task[None] | None = None
        crawler.signals.connect(self._feeds_opened, signals.feed_slots_initialized)
        crawler.signals.connect(self._spider_idle, signals.spider_idle)
        for signal in signals.item_dropped, signals.item_error:
            crawler.signals.connect(self._left_pipelines, signal)

    def process_item(self, item: Any) -> Any:
        if not _current.get(_InPipelines(None)).is_refill:
            is_new_page = isinstance(item, Page) and item.url in self._store.staged
            _current.set(_InPipelines(item.url if is_new_page else None))
            if is_new_page:
                self._unfed[item.url] = None
        return item

    def _left_pipelines(self) -> None:
        self._unfed.pop(_current.get().url or "", None)

    def _feeds_opened(self, slots: list[FeedSlot]) -> None:
        exporter = self.crawler.get_extension(FeedExporter)
        assert exporter
        missed = set(self._unfed)
        going_on = [slot for slot in slots if self._store.is_resumed and _goes_on(slot)]
        for slot in slots:
            ours = _Filter(slot.filter, missed if slot in going_on else None, self._left_pipelines)
            slot.filter = exporter.filters[slot.uri_template] = ours
        if self._store.is_resumed and (missed or len(going_on) < len(slots)):
            only = missed if len(going_on) == len(slots) else None
            self._refilling = part(self.crawler, Supervisor).run(
                self._refill(self._store.reader().pages(), only)
            )

    async def _refill(self, stored: Iterator[Page], only: set[str] | None) -> None:
        engine, places = (
            self.crawler.engine,
            asyncio.Semaphore(self.crawler.settings.getint("CONCURRENT_ITEMS")),
        )

        async def feed(page: Page) -> None:
            _current.set(_InPipelines(page.url, is_refill=True))
            await engine.scraper.start_itemproc_async(page, response=None)
            places.release()

        async with asyncio.TaskGroup() as tasks:
            for page in stored:
                if only is None or page.url in only:
                    await places.acquire()
                    if engine.state not in (EngineState.STARTING, EngineState.RUNNING):
                        return
                    tasks.create_task(feed(page))
        # The engine would not look again for five seconds.
        asyncio.get_running_loop().call_soon(part(self.crawler, Frontier).dispatcher.wake)

    def _spider_idle(self) -> None:
        if self._refilling and not self._refilling.done():
            raise DontCloseSpider


class _Filter(ItemFilter):
    """The feed's own filter, which also sees each item go in."""

    def __init__(self, own: ItemFilter, wanted_refills: set[str] | None, on_item: Callable[[], None]) -> None:
        self._own, self._wanted_refills, self._on_item = own, wanted_refills, on_item

    def accepts(self, item: Any) -> bool:
        self._on_item()
        url, is_refill = _current.get()
        has_it = is_refill and self._wanted_refills is not None and url not in self._wanted_refills
        return not has_it and self._own.accepts(item)


def _goes_on(slot: FeedSlot) -> bool:
    if isinstance(slot.storage, WatchedFileStorage):
        return slot.storage.goes_on
    return slot.feed_options["mode"] in ("append", None)
