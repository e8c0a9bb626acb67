"""Writing each page, with its links and body, to the store."""

from typing import Any

from scrapy.crawler import Crawler

from webcrawler.frontier.frontier import Frontier
from webcrawler.items import Page
from webcrawler.parts import Component, part
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer

_SCRAPY_STATS: dict[str, str] = {
    Reason.DEPTH: "depth/request_ignored_count",
    Reason.OFFSITE: "offsite/filtered",
    Reason.ROBOTS: "robotstxt/forbidden",
    Reason.TOO_LONG: "urllength/request_ignored_count",
}


class GraphPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._frontier = part(crawler, Frontier)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._frontier.store(item)
        return item

    def close_spider(self) -> None:
        """The stats of the middlewares that the frontier replaces, in time for a spider's `closed`."""
        store, stats = part(self.crawler, Writer), self.crawler.stats
        store.commit()
        if store.failure:
            return
        crawl = store.reader()
        for reason, count in crawl.skip_counts():
            if name := _SCRAPY_STATS.get(reason):
                stats.inc_value(name, count)
        for depth, count in crawl.depth_counts():
            stats.max_value("request_depth_max", depth)
            if self.crawler.settings.getbool("DEPTH_STATS_VERBOSE"):
                stats.set_value(f"request_depth_count/{depth}", count)
