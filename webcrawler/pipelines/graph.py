"""Writing each page, with its links and body, to the store."""

from typing import Any

from scrapy.crawler import Crawler

from webcrawler.frontier.frontier import Frontier
from webcrawler.items import Page
from webcrawler.parts import Component, part


class GraphPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        self._frontier = part(crawler, Frontier)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._frontier.store(item)
        return item
