"""Ending a crawl: writing its results if it ran to its end, or leaving it to be resumed if not."""

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from webcrawler import signals
from webcrawler.errors import CrawlError
from webcrawler.extensions.base import CrawlExtension
from webcrawler.reports.results import write_results
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Reason

_INTERRUPTIONS = ("shutdown", "failed", "memusage_exceeded")


class Outcome(CrawlExtension):
    """It acts when the engine has stopped, since only then is it known that the feeds were stored."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self.engine_stopped, scrapy_signals.engine_stopped)

    def engine_stopped(self) -> None:
        context, stats = self.context, self.crawler.stats
        try:
            self._check_feeds()
            if not context.failure and stats.get_value("finish_reason") not in _INTERRUPTIONS:
                self._finish(stats.get_value("finish_reason"))
            elif not context.failure:
                context.console.say(
                    f"Interrupted after {context.progress.pages:,} pages. The same command resumes the crawl."
                )
        except CrawlError as error:
            context.fail(error)
        finally:
            context.close()
        if context.failure:
            stats.set_value("finish_reason_error", True)

    def _check_feeds(self) -> None:
        if any(name.startswith("feedexport/failed_count/") for name in self.crawler.stats.get_stats()):
            raise CrawlError("Cannot store the feed: the error above says why.")

    def _why_not_started(self, close_reason: str) -> str:
        url = self.context.starts.first
        if close_reason != "finished":
            return f"{url}: the crawl was closed first ({close_reason})"
        if self.context.progress.pages:
            return f"{url}: it redirects in a loop"
        return f"{url}: a middleware dropped it, or an error above kept it from being read"

    def _finish(self, close_reason: str) -> None:
        context, store, progress = self.context, self.context.store, self.context.progress
        if context.gate.allowance <= 0 and context.queues.ticket_count and not progress.start_error:
            progress.started = True  # `limit` ran out on the way through a start URL's redirects
        if not progress.started:
            raise CrawlError(f"Cannot crawl {progress.start_error or self._why_not_started(close_reason)}.")
        if close_reason != "finished":
            leftover = Reason.STOPPED
        else:  # with the limit not reached, only a user's own middleware leaves a URL in the queue
            leftover = Reason.LIMIT if context.gate.allowance <= 0 else Reason.DENIED
        saw_everything = progress.sitemaps_read or not context.reads_sitemaps
        store.conclude(leftover, context.gate.depth_limit, saw_everything=saw_everything)
        crawl = StoredCrawl(store.db, store.folder, store.crawl_id)
        if context.options.results:
            write_results(crawl)
        store.finish(context.options.keep)
        self.crawler.signals.send_catch_log(signals.crawl_finished, crawl=crawl)
