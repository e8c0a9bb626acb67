"""Each page in each feed once, however often the crawl is interrupted.

A feed that overwrites, or whose file is new, gets the stored pages again, and the user's own items that it
had. One that goes on from an earlier run gets only the pages that had not yet come out of the pipelines.
"""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import count, takewhile
from time import time_ns
from typing import Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FeedSlot, ItemFilter
from scrapy.utils.serialize import ScrapyJSONEncoder

from webcrawler.feeds.storages import WatchedFileStorage
from webcrawler.frontier.frontier import Frontier
from webcrawler.items import Page
from webcrawler.parts import Component, part
from webcrawler.store.session_file import SessionFile
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor


class _InPipelines(NamedTuple):
    url: str | None = None
    refeed: Any = None  # the item itself, where it is an earlier run's
    only_for: "_OwnItems | None" = None  # a refeed that one feed had before


# The user's pipelines may turn a page into any other item. They run in its task, and so do the feeds.
_current = ContextVar("page_in_pipelines", default=_InPipelines())  # noqa: B039 (a tuple)


class FeedResume(Component):
    """An item pipeline, ahead of all others."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        self._store = part(crawler, Writer)
        self._unfed = self._store.progress.unfed
        self._refeeding: asyncio.Task[None] | None = None
        crawler.signals.connect(self._feeds_opened, signals.feed_slots_initialized)
        crawler.signals.connect(self._spider_idle, signals.spider_idle)
        for signal in signals.item_dropped, signals.item_error:
            crawler.signals.connect(self._left_pipelines, signal)

    def process_item(self, item: Any) -> Any:
        if _current.get().refeed is not item:  # a task inherits this from the one that started it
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
        own = [_OwnItems(self._store.session_file, number, slot) for number, slot in enumerate(slots)]
        for slot, items in zip(slots, own, strict=True):
            ours = _Filter(slot.filter, missed if slot in going_on else None, items, self._left_pipelines)
            slot.filter = exporter.filters[slot.uri_template] = ours
        if self._store.is_resumed and (missed or len(going_on) < len(slots)):
            only = missed if len(going_on) == len(slots) else None
            own = [items for slot, items in zip(slots, own, strict=True) if slot not in going_on]
            self._refeeding = part(self.crawler, Supervisor).run(self._refeed(exporter, own, only))

    async def _refeed(self, exporter: FeedExporter, own: list["_OwnItems"], only: set[str] | None) -> None:
        engine, places = (
            self.crawler.engine,
            asyncio.Semaphore(self.crawler.settings.getint("CONCURRENT_ITEMS")),
        )

        stored = self._store.reader().pages()
        assert self.crawler.spider
        for items in own:
            _current.set(_InPipelines(only_for=items))
            for item in items.from_earlier_runs():
                await exporter.item_scraped(item, self.crawler.spider)

        async def feed(page: Page) -> None:
            _current.set(_InPipelines(page.url, refeed=page))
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
        if self._refeeding and not self._refeeding.done():
            raise DontCloseSpider


class _OwnItems:
    """What one feed got besides pages. The store has only pages, so these wait in the session file."""

    def __init__(self, session_file: SessionFile, feed_number: int, slot: FeedSlot) -> None:
        self._file, self._kind, self._first_key = session_file, f"item {feed_number}", time_ns()
        self._keys = count(self._first_key)
        self._stay_in_the_feed = _appends(slot) and not slot.feed_options.get("postprocessing")

    def keep(self, item: Any) -> None:
        if not self._stay_in_the_feed:
            adapter = ItemAdapter(item)
            values = {
                name: adapter.get_field_meta(name).get("serializer", lambda same: same)(value)
                for name, value in adapter.items()
            }
            self._file.put(
                self._kind, str(next(self._keys)), json.dumps(values, skipkeys=True, default=_plain)
            )

    def from_earlier_runs(self) -> Iterator[Any]:
        earlier = takewhile(lambda entry: int(entry[0]) < self._first_key, self._file.items(self._kind))
        return (json.loads(text) for _, text in earlier)


def _plain(value: Any) -> Any:
    try:
        return ScrapyJSONEncoder().default(value)
    except TypeError:
        return str(value)


class _Filter(ItemFilter):
    """The feed's own filter, which also sees each item go in."""

    def __init__(
        self, own: ItemFilter, wanted_refeeds: set[str] | None, items: _OwnItems, on_item: Callable[[], None]
    ) -> None:
        self._own, self._wanted_refeeds, self._items, self._on_item = own, wanted_refeeds, items, on_item

    def accepts(self, item: Any) -> bool:
        self._on_item()
        url, refeed, only_for = _current.get()
        if only_for:
            return only_for is self._items
        has_it = refeed and self._wanted_refeeds is not None and url not in self._wanted_refeeds
        is_accepted = not has_it and self._own.accepts(item)
        if is_accepted and not url:
            self._items.keep(item)
        return is_accepted


def _goes_on(slot: FeedSlot) -> bool:
    return slot.storage.goes_on if isinstance(slot.storage, WatchedFileStorage) else _appends(slot)


def _appends(slot: FeedSlot) -> bool:
    """A remote feed is uploaded at the end, which a killed run never reached."""
    return slot.feed_options["mode"] in ("append", None) and not isinstance(slot.storage, BlockingFeedStorage)
