"""Writing each page, with its links and body, to the store."""

from typing import Any, Self

from scrapy.crawler import Crawler

from webcrawler.context import context_of
from webcrawler.items import Page
from webcrawler.store.writer import Writer


class GraphPipeline:
    def __init__(self, store: Writer) -> None:
        self._store = store

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(context_of(crawler).store)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and (visit := vars(item).get("visit")):
            self._store.pages.add(item, visit)
            self._store.frontier.remove(visit.ticket)
            progress = self._store.progress
            progress.pages += 1
            progress.failures += item.failed
            if visit.ticket.is_start and item.failed and visit.error_code != "needs_browser":
                problem = item.error or f"it answered {item.status}"
                progress.start_error = progress.start_error or f"{item.url}: {problem}"
            elif visit.ticket.is_start and not item.redirect:
                progress.started = True
        return item
