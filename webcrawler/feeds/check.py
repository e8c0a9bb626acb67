"""Ending a crawl whose feed cannot be set up. Scrapy would log why, and crawl on without any feed."""

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter

from webcrawler.errors import CrawlError
from webcrawler.parts import Component, part
from webcrawler.supervisor import Supervisor


class FeedCheck(Component):
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        super().__init__(crawler)
        crawler.signals.connect(self.spider_opened, signals.spider_opened)

    def spider_opened(self) -> None:
        if self.crawler.get_extension(FeedExporter) is None:
            part(self.crawler, Supervisor).fail(
                CrawlError("Cannot write the feed: the error above says why.")
            )
