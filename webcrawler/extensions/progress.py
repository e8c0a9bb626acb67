"""The live progress line on a terminal."""

import asyncio
import logging
from collections import deque
from time import monotonic

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler.console import Console
from webcrawler.frontier.frontier import Frontier
from webcrawler.parts import Component, part
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.wording import counted

_INTERVAL = 0.2


class ProgressLine(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._console = part(crawler, Console)
        if not self._console.has_live_line:
            raise NotConfigured
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    def spider_opened(self) -> None:
        part(self.crawler, Supervisor).run(self._keep_showing())
        for handler in logging.root.handlers:
            handler.addFilter(self._make_way)

    def spider_closed(self) -> None:
        self._console.show_live_line("")
        for handler in logging.root.handlers:
            handler.removeFilter(self._make_way)

    def _make_way(self, record: logging.LogRecord) -> bool:
        self._console.show_live_line("")
        return True

    async def _keep_showing(self) -> None:
        progress, queues = part(self.crawler, Writer).progress, part(self.crawler, Frontier).queues
        lately = deque([(monotonic(), progress.pages)], maxlen=25)
        while True:
            await asyncio.sleep(_INTERVAL)
            lately.append((monotonic(), progress.pages))
            speed = (progress.pages - lately[0][1]) / (lately[-1][0] - lately[0][0])
            minutes, seconds = divmod(int(progress.seconds), 60)
            parts = [
                f"{minutes}:{seconds:02}",
                counted(progress.pages, "page"),
                f"{queues.page_count:,} queued",
            ]
            if progress.failures:
                parts.append(f"{progress.failures:,} failed")
            parts.append(f"{speed:,.{int(speed < 10)}f} a second")
            if progress.pauses:
                parts.append(f"waiting for {next(iter(progress.pauses))}")
            self._console.show_live_line(" · ".join(parts))
