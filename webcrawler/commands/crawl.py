"""`scrapy crawl`, with one line for a failure, honest exit codes, and a prompt stop."""

import argparse
import asyncio
import logging
import signal
import sys
from typing import Any, Literal

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError

from webcrawler.errors import CrawlError
from webcrawler.garbage import collecting_seldom
from webcrawler.web.harmless import for_terminal

logger = logging.getLogger(__name__)

INTERRUPTED = 130
_GRACE_SECONDS = 1


class _PromptProcess(AsyncCrawlerProcess):
    async def stop(self, *, mode: Literal["graceful", "fast", "force"] = "graceful") -> None:
        """Do not keep the user waiting for a slow download: a resume fetches it again."""
        stopping = asyncio.create_task(super().stop(mode=mode))
        if not (await asyncio.wait([stopping], timeout=_GRACE_SECONDS))[0]:
            await super().stop(mode="fast")


class Command(crawl.Command):
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "Crawl a site into a folder: crawl site -a root_url=URL"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one spider, as in: crawl site -a root_url=https://example.com")
        try:
            crawler = self._crawl(args[0], opts.spargs)
        except CrawlError as error:
            if self.settings and self.settings["LOG_FILE"]:  # where a scrapyd job's owner looks
                logger.error("%s", for_terminal(str(error)))
            print(for_terminal(str(error)), file=sys.stderr)
            self.exitcode = 1
        else:
            if crawler.stats.get_value("finish_reason") == "shutdown":
                self.exitcode = INTERRUPTED
            elif crawler.stats.get_value("finish_reason_error"):
                self.exitcode = 1

    def _crawl(self, spider_name: str, arguments: dict[str, Any]) -> Crawler:
        process = self.crawler_process = _PromptProcess(self.settings)
        if spider_name not in (known := process.spider_loader.list()):
            raise CrawlError(
                f"There is no spider {spider_name}. Try: crawl {' or '.join(known)} -a root_url=URL"
            )
        crawler = self._create_crawler(spider_name)
        crawling = process.crawl(crawler, **arguments)
        signal.signal(signal.SIGUSR1, lambda *_: _stop_queueing(crawler))
        with collecting_seldom():
            process.start()
        context = getattr(crawler.spider, "context", None)
        if context:
            context.close()
        if crawling.done():
            crawling.result()
        if context and context.failure:
            raise context.failure
        return crawler


def _stop_queueing(crawler: Crawler) -> None:
    if context := getattr(crawler.spider, "context", None):
        context.stop_queueing()
