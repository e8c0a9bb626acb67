"""Ending a crawl: writing its results if it ran to its end, or leaving it to be resumed if not."""

import logging

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from webcrawler import signals
from webcrawler.console import Console
from webcrawler.errors import CrawlError
from webcrawler.frontier.cut_urls import skip_suspects_as
from webcrawler.frontier.frontier import Frontier
from webcrawler.options.starts import Starts
from webcrawler.parts import Component, part
from webcrawler.reports.results import write_results
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor

logger = logging.getLogger(__name__)

_INTERRUPTIONS = ("shutdown", "failed", "memusage_exceeded")


class Outcome(Component):
    """It acts when the engine has stopped, since only then is it known that the feeds were stored."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._frontier, self._store = part(crawler, Frontier), part(crawler, Writer)
        crawler.signals.connect(self.engine_stopped, scrapy_signals.engine_stopped)
        crawler.signals.connect(self.spider_closed, scrapy_signals.spider_closed)

    def spider_closed(self, reason: str) -> None:
        """An engine that never started sends no `engine_stopped`. A pipeline may close it on opening."""
        if self.crawler.engine.start_time is None and reason != "shutdown":
            supervisor = part(self.crawler, Supervisor)
            supervisor.failure = supervisor.failure or CrawlError(
                f"Cannot crawl {self._why_not_started(reason)}."
            )
            self._report_failure(supervisor)

    def engine_stopped(self) -> None:
        stats, say = self.crawler.stats, part(self.crawler, Console).say
        with part(self.crawler, Supervisor) as supervisor:
            try:
                if any(name.startswith("feedexport/failed_count/") for name in stats.get_stats()):
                    raise CrawlError("Cannot store the feed: the error above says why.")
                if not supervisor.failure and not self._is_interruption(stats.get_value("finish_reason")):
                    self._finish(stats.get_value("finish_reason"))
                elif not supervisor.failure:
                    pages = self._store.progress.pages
                    say(f"Interrupted after {pages:,} pages. The same command resumes the crawl.")
            except CrawlError as error:
                supervisor.fail(error)
        self._report_failure(supervisor)

    def _report_failure(self, supervisor: Supervisor) -> None:
        if supervisor.failure:
            self.crawler.stats.set_value("finish_reason_error", True)
            if not self.crawler.settings.getbool("CALLER_SHOWS_FAILURE"):
                logger.error("%s", supervisor.failure)

    def _is_interruption(self, close_reason: str) -> bool:
        """With a JOBDIR, Scrapy's users expect to go on after CLOSESPIDER_* and `CloseSpider` too."""
        is_pause = self.crawler.settings["JOBDIR"] and close_reason not in ("finished", "start_error")
        return close_reason in _INTERRUPTIONS or bool(is_pause and self._store.progress.started)

    def _why_not_started(self, close_reason: str) -> str:
        url = part(self.crawler, Starts).first or "anything"
        if close_reason != "finished":
            return f"{url}: the crawl was closed first ({close_reason})"
        if self._store.progress.pages:
            return f"{url}: it redirects in a loop"
        return f"{url}: a middleware dropped it, or an error above kept it from being read"

    def _finish(self, close_reason: str) -> None:
        frontier, store, progress = self._frontier, self._store, self._store.progress
        if frontier.allowance <= 0 and frontier.queues.page_count and not progress.start_error:
            progress.started = True  # `limit` ran out on the way through a start URL's redirects
        if not progress.started:
            raise CrawlError(f"Cannot crawl {progress.start_error or self._why_not_started(close_reason)}.")
        if close_reason != "finished":
            leftover = Reason.STOPPED
        else:  # with the limit not reached, only a user's own middleware leaves a URL in the queue
            leftover = Reason.LIMIT if frontier.allowance <= 0 else Reason.DENIED
        if not progress.concluded and (leftover is not Reason.DENIED or progress.stopped):
            skip_suspects_as(Reason.LIMIT if leftover is Reason.LIMIT else Reason.STOPPED, frontier, store)
        saw_everything = progress.sitemaps_read or not frontier.reads_sitemaps
        saw_everything &= close_reason != "start_error"
        store.conclude(leftover, frontier.settings.depth_limit, saw_everything=saw_everything)
        crawl = store.reader()
        if frontier.options.results:
            with crawl.at_one_moment():
                write_results(crawl)
        store.finish(frontier.options.keep)
        self.crawler.signals.send_catch_log(signals.crawl_finished, crawl=crawl)
