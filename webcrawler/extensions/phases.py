"""Leading the crawl through its phases, each time that it goes idle, and then letting it close."""

import asyncio
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from webcrawler.download.checks.checker import LinkChecker
from webcrawler.extensions.base import CrawlExtension
from webcrawler.frontier.errands import Errands
from webcrawler.frontier.sitemaps import SitemapReader
from webcrawler.signals import summary_notes
from webcrawler.store.checks import count_checks
from webcrawler.store.records import Reason
from webcrawler.wording import counted


class Phases(CrawlExtension):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._errands = Errands(crawler)
        self._idle = asyncio.Event()
        self._is_over = False
        self._leading: asyncio.Task[None] | None = None
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_idle, signals.spider_idle)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)
        crawler.signals.connect(self.summary_notes, summary_notes)

    def spider_opened(self) -> None:
        self._leading = self.context.run_task(self._lead())
        if (stop_after := self.context.options.stop_after) is not None:
            self.context.run_task(self._stop_in(stop_after - self.context.progress.seconds))

    def spider_idle(self) -> None:
        if not self._is_over:
            self._idle.set()
            raise DontCloseSpider

    def spider_closed(self) -> None:
        """The engine refuses requests from now on, and that must not pass for broken links."""
        if self._leading:
            self._leading.cancel()

    def summary_notes(self) -> list[tuple[str, str]]:
        if not self.context.options.check:
            return []
        tested, failed, waiting = count_checks(self.context.store.db, self.context.store.crawl_id)
        left = f"; stopped with {waiting:,} to go" if waiting else ""
        return [("Checked", f"{counted(tested, 'URL')}, of which {failed:,} failed{left}")]

    async def _stop_in(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self.context.stop_queueing()

    async def _lead(self) -> None:
        progress = self.context.progress
        if not progress.concluded:
            await self._follow_links()
            if progress.started and not progress.sitemaps_read:
                if self._sitemaps_can_add_pages():
                    await SitemapReader(self.crawler).read_all()
                progress.sitemaps_read = True
                await self._follow_links()
            if progress.started and self.context.options.check and not progress.stopped:
                await LinkChecker(self.crawler).check_all()
        self._is_over = True
        self._errands.wake_engine()

    async def _follow_links(self) -> None:
        while True:
            self._idle.clear()
            self._errands.wake_engine()
            await self._idle.wait()
            spider: Any = self.crawler.spider
            for page in spider.cookie_gates.release():
                await self.crawler.engine.scraper.start_itemproc_async(page, response=None)
            if not self.context.gate.admit_waiting():
                return

    def _sitemaps_can_add_pages(self) -> bool:
        context = self.context
        is_cut_short = context.queues.ticket_count or context.store.frontier.has_skipped(Reason.STOPPED)
        return context.reads_sitemaps and not is_cut_short
