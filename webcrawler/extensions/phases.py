"""Each time that the crawl goes idle: on from links to sitemaps, files and link checks, and closing it."""

import asyncio

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from webcrawler.console import Console
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.sitemaps import SitemapFollower
from webcrawler.parse.pool import ParserPool
from webcrawler.parts import Component, part
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.wording import counted


class Phases(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._frontier, self._store = part(crawler, Frontier), part(crawler, Writer)
        self._idle = asyncio.Event()
        self._is_over = False
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_idle, signals.spider_idle)
        # The engine refuses requests from then on, and that must not pass for broken links.
        crawler.signals.connect(part(crawler, Supervisor).cancel_tasks, signals.spider_closed)

    def spider_opened(self) -> None:
        run = part(self.crawler, Supervisor).run
        run(self._lead())
        if (stop_after := self._frontier.options.stop_after) is not None:
            run(self._stop_in(stop_after - self._store.progress.seconds))

    def spider_idle(self) -> None:
        if not self._is_over:
            self._idle.set()
            raise DontCloseSpider

    async def _stop_in(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._store.progress.stopped = True

    async def _lead(self) -> None:
        frontier, store, progress = self._frontier, self._store, self._store.progress
        if not progress.concluded:
            await self._follow_links()
            if progress.started and not progress.sitemaps_read:
                is_cut_short = frontier.queues.page_count or store.frontier.has_skipped(Reason.STOPPED)
                if frontier.reads_sitemaps and not is_cut_short:
                    await SitemapFollower(frontier, store).read_all()
                frontier.check_for_outage()
                progress.sitemaps_read = True
                await self._follow_links()
            if progress.started and frontier.options.keeps("assets") and not progress.files_kept:
                await self._keep_files()
                frontier.check_for_outage()
                progress.files_kept = not progress.stopped
            if progress.started and frontier.options.check and not progress.stopped:
                await self._check_links()
                frontier.check_for_outage()
        self._is_over = True
        frontier.dispatcher.wake()

    async def _follow_links(self) -> None:
        while True:
            self._idle.clear()
            self._frontier.dispatcher.wake()
            await self._idle.wait()
            if not self.crawler.engine.spider_is_idle():  # the user's own `spider_idle` has made a request
                continue
            for page in self._frontier.cookie_gates.release():
                await self.crawler.engine.scraper.start_itemproc_async(page, response=None)
            if not await self._frontier.refill():
                return

    async def _keep_files(self) -> None:
        from webcrawler.frontier.files import FileKeeper

        keeper = FileKeeper(self._frontier, self._store, part(self.crawler, ParserPool).find_assets)
        if self._frontier.options.keeps("all"):
            keeper.want_linked_files()
        if (waiting := keeper.count_waiting()) and not self._store.progress.stopped:
            part(self.crawler, Console).say(f"Fetching {counted(waiting, 'file')}, and what they load.")
        await keeper.check_all()

    async def _check_links(self) -> None:
        from webcrawler.frontier.check_targets import queue_targets  # which loads the HTML parser
        from webcrawler.frontier.checks import LinkChecker
        from webcrawler.frontier.files import AssetChecker

        checker = (
            AssetChecker(self._frontier, self._store, part(self.crawler, ParserPool).find_assets)
            if "assets" in self._frontier.options.check
            else LinkChecker(self._frontier, self._store)
        )
        await queue_targets(checker, self._frontier, self._store)
        if waiting := checker.count_waiting():
            part(self.crawler, Console).say(f"Checking {counted(waiting, 'link')}.")
        await checker.check_all()
