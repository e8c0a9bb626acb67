"""Running a crawl from Python."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import scrapy.crawler
import uvloop
from scrapy.settings import Settings
from scrapy.utils.reactor import install_reactor, is_reactor_installed

from webcrawler.extract.bus import DataBus
from webcrawler.extract.extraction import Extraction
from webcrawler.extract.extractor import Extractor, ExtractorSet
from webcrawler.extract.queue import UrlQueue
from webcrawler.frontier.frontier import Frontier
from webcrawler.options.arguments import Options
from webcrawler.parts import has_parts, part
from webcrawler.process import collecting_seldom
from webcrawler.signals import QuickSignals
from webcrawler.spiders.site import SiteSpider
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor


@dataclass(frozen=True, slots=True)
class CrawlResult:
    """`folder` is None where there was nothing to crawl."""

    folder: Path | None = None
    pages: int = 0
    failures: int = 0


class Crawler:
    """The `site` spider, with its `-a` arguments as keywords and its `-s` settings as `settings`.

    A bad argument raises CrawlError here. The visit log is off unless `settings` has a VISIT_LOG.
    """

    def __init__(
        self,
        bus: DataBus | None = None,
        extractors: ExtractorSet | Iterable[Extractor] = (),
        *,
        settings: Mapping[str, Any] | None = None,
        **arguments: Any,
    ) -> None:
        self._options = Options.parse(arguments)
        self._bus = bus or DataBus()
        self._extractors = extractors if isinstance(extractors, ExtractorSet) else ExtractorSet(extractors)
        self._settings = {"VISIT_LOG": "off", "CALLER_SHOWS_FAILURE": True, **(settings or {})}
        self._arguments = arguments

    def run(self, queue: UrlQueue | None = None) -> CrawlResult:
        """Crawl from the queue's URLs, which it takes, and return at the end.

        Extractors and listeners run in this thread, unless an event loop is running in it, as in a notebook.
        Raises CrawlError where the command would exit non-zero. After Ctrl-C, the same call resumes.
        """
        with collecting_seldom():
            return (_run_in_another_thread if _is_loop_running() else uvloop.run)(self.run_async(queue))

    async def run_async(self, queue: UrlQueue | None = None) -> CrawlResult:
        """Like `run`, in the running event loop. Cancelling it interrupts the crawl, resumably."""
        queue = queue or UrlQueue()
        start_urls = queue.take_start_urls()
        if not (start_urls or self._options.root_url or self._options.urls):
            return CrawlResult()
        # scrapy-playwright insists on this reactor. It never runs: Scrapy uses whichever loop is running.
        if not is_reactor_installed():
            install_reactor()
        crawler = scrapy.crawler.Crawler(SiteSpider, Settings(self._settings))
        crawler.signals = QuickSignals(crawler)
        extraction = Extraction(list(self._extractors), self._bus, queue)
        crawling = asyncio.create_task(
            crawler.crawl_async(start_urls=start_urls, extraction=extraction, **self._arguments)
        )
        try:
            with queue.connected_to(_OutsideFeed(crawler)):
                await asyncio.shield(crawling)
        finally:
            if not crawling.done():
                await crawler.stop_async(mode="fast")
                await crawling
            if has_parts(crawler):
                part(crawler, Supervisor).close()
        if failure := part(crawler, Supervisor).failure:
            raise failure
        store = part(crawler, Writer)
        return CrawlResult(store.folder, store.progress.pages, store.progress.failures)


def _is_loop_running() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _run_in_another_thread(crawl: Coroutine[Any, Any, CrawlResult]) -> CrawlResult:
    with closing(uvloop.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(crawl)
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # for Ctrl-C, which only this thread hears


class _OutsideFeed:
    """Takes URLs from other tasks and threads than the extractors'."""

    def __init__(self, crawler: scrapy.crawler.Crawler) -> None:
        self._crawler = crawler
        self._loop = asyncio.get_running_loop()

    def __call__(self, urls: list[str]) -> None:
        self._loop.call_soon_threadsafe(self._feed, urls)

    def _feed(self, urls: list[str]) -> None:
        if has_parts(self._crawler) and self._crawler.crawling:
            part(self._crawler, Frontier).feed(None, urls)
