"""Ending a crawl whose feed cannot work. Scrapy would crawl on, and write no feed or an empty one."""

from dataclasses import fields

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter

from webcrawler.errors import CrawlError
from webcrawler.items import Page
from webcrawler.parts import Component, has_users_spider, part
from webcrawler.supervisor import Supervisor


class FeedCheck(Component):
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        super().__init__(crawler)
        crawler.signals.connect(self.engine_started, signals.engine_started)

    def engine_started(self) -> None:
        if problem := self._problem():
            part(self.crawler, Supervisor).fail(CrawlError(f"Cannot write the feed: {problem}."))

    def _problem(self) -> str | None:
        exporter = self.crawler.get_extension(FeedExporter)
        if exporter is None or len(exporter.slots) < len(exporter.feeds):
            return "the error above says why"
        # The user's own spider or pipelines may make items with other fields.
        if has_users_spider(self.crawler) or self.crawler.settings.getdict("ITEM_PIPELINES"):
            return None
        known = [field.name for field in fields(Page)]
        for feed in exporter.feeds.values():
            if not feed.get("item_processor") and (
                unknown := [n for n in feed["fields"] or () if n not in known]
            ):
                return f"a page has no field “{unknown[0]}”. There are: {', '.join(known)}"
        return None
