"""In a broad crawl, keeping hosts that are slow or silent from filling all of CONCURRENT_REQUESTS."""

import asyncio
import os

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webcrawler import settings as project_settings
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.slow_hosts import TICK_SECONDS
from webcrawler.parts import Component, part
from webcrawler.supervisor import Supervisor

_MOST_EXTRA_SLOTS = 240  # within the connections that the fetcher has to spare


def most_extra_slots(settings: BaseSettings) -> int:
    """SLOW_HOST_REQUESTS. Unless that is set, a CONCURRENT_REQUESTS that the user chose allows none."""
    if settings["SLOW_HOST_REQUESTS"] is not None:
        return min(settings.getint("SLOW_HOST_REQUESTS"), _MOST_EXTRA_SLOTS)
    is_our_project = os.environ.get("SCRAPY_SETTINGS_MODULE") == project_settings.__name__
    our_priority = SETTINGS_PRIORITIES["project" if is_our_project else "command"]
    is_ours = (settings.getpriority("CONCURRENT_REQUESTS") or 0) <= our_priority
    # From the environment it comes as text, and so is never equal.
    is_usual = settings["CONCURRENT_REQUESTS"] == project_settings.usual_concurrency
    return _MOST_EXTRA_SLOTS if is_ours and is_usual else 0


class SlowHosts(Component):
    """Each download from a slow host adds a slot for as long as it lasts. The limit for each host stays."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._dispatcher = part(crawler, Frontier).dispatcher
        if not self._dispatcher.slow_hosts:
            raise NotConfigured
        self._slow_hosts = self._dispatcher.slow_hosts
        if crawler.settings.getint("CONCURRENT_REQUESTS"):
            self._slow_hosts.most_extra_slots = most_extra_slots(crawler.settings)
        crawler.signals.connect(self.spider_opened, signals.spider_opened)

    def spider_opened(self) -> None:
        part(self.crawler, Supervisor).run(self._watch())

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            before = self._slow_hosts.extra_slots
            freed = self._slow_hosts.tick(self._dispatcher.is_downloading)
            self.crawler.engine.downloader.total_concurrency += self._slow_hosts.extra_slots - before
            if freed or self._slow_hosts.extra_slots > before:
                self._dispatcher.line_up(freed)
