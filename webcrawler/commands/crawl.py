"""`scrapy crawl`, with one line for a failure, honest exit codes, and a prompt stop."""

import argparse
import asyncio
import gc
import logging
import signal
import sys
from typing import Any, Literal

from scrapy import signals
from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError

from webcrawler.errors import CrawlError
from webcrawler.parts import has_parts, part
from webcrawler.process import collect_seldom
from webcrawler.setting_checks import check_log_settings
from webcrawler.signals import QuickSignals
from webcrawler.supervisor import Supervisor
from webcrawler.web.harmless import for_terminal
from webcrawler.workers.launch import dismiss_unused_worker, worker_started_ahead

logger = logging.getLogger(__name__)

INTERRUPTED = 130
_GRACE_SECONDS = 1
_SETTINGS_HELP = """settings (-s NAME=VALUE), among all of Scrapy's:
  CONCURRENT_REQUESTS  requests at once (default: env CONCURRENT, else 10)
  DEPTH_LIMIT          the most clicks from a start URL
  DOWNLOAD_DELAY       seconds between requests to a host
  ROBOTSTXT_OBEY       False ignores robots.txt and nofollow
  PROXIES              proxy URLs, used in turn
  TRAPS_ENABLED        False follows endless calendars and the like
  VISIT_LOG            visitor (the default), requests or off

exit codes: 0 the crawl ran, 1 it could not, 130 it was interrupted"""


class _PromptProcess(AsyncCrawlerProcess):
    async def stop(self, *, mode: Literal["graceful", "fast", "force"] = "graceful") -> None:
        """Wait a moment at most: a resume fetches a page again that is slow to download or to parse.

        The second request also reaches a crawl that was still starting, and so missed the first.
        """
        ending = [asyncio.create_task(super().stop(mode=mode)), asyncio.create_task(self.join())]
        _, unfinished = await asyncio.wait(ending, timeout=_GRACE_SECONDS)
        if unfinished:
            from webcrawler.parse.pool import ParserPool

            for crawler in filter(has_parts, self.crawlers):
                part(crawler, ParserPool).close()
            await super().stop(mode="fast")


class Command(crawl.Command):
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "Crawl a site into a folder: crawl site -a root_url=URL"

    def long_desc(self) -> str:
        return (
            "Crawl a site into one folder. The same command resumes a crawl that was interrupted.\n\n"
            "  crawl site -a root_url=https://example.com -s CONCURRENT_REQUESTS=10 -O pages.jsonl"
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from webcrawler.options.arguments import Options

        super().add_options(parser)
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        arguments = "".join(
            f"  {name:<15}{field.description}\n" for name, field in Options.model_fields.items()
        )
        parser.epilog = f"arguments of the site spider (-a NAME=VALUE):\n{arguments}\n{_SETTINGS_HELP}"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one spider, as in: crawl site -a root_url=https://example.com")
        try:
            with worker_started_ahead("webcrawler.parse.page"):
                crawler = self._crawl(args[0], opts.spargs)
        except CrawlError as error:
            if self.settings and self.settings["LOG_FILE"]:  # where a scrapyd job's owner looks
                logger.error("%s", for_terminal(str(error)))
            print(for_terminal(str(error)), file=sys.stderr)
            self.exitcode = 1
        except KeyboardInterrupt:  # before Scrapy listens for it
            self.exitcode = INTERRUPTED
        else:
            if crawler.stats.get_value("finish_reason") == "shutdown":
                self.exitcode = INTERRUPTED
            elif crawler.stats.get_value("finish_reason_error"):
                self.exitcode = 1

    def _crawl(self, spider_name: str, arguments: dict[str, Any]) -> Crawler:
        assert self.settings is not None
        check_log_settings(self.settings)
        if arguments.get("login_password", "")[:1] not in ("", "@"):
            raise CrawlError(
                "Bad login_password: others can see arguments. Give @FILE, or set LOGIN_PASSWORD."
            )
        self.settings.set("CALLER_SHOWS_FAILURE", True, "command")
        gc.disable()  # what starting up makes is there to stay
        process = self.crawler_process = _PromptProcess(self.settings)
        if spider_name not in (known := process.spider_loader.list()):
            raise CrawlError(
                f"There is no spider {spider_name}. Try: crawl {' or '.join(known)} -a root_url=URL"
            )
        crawler = process.create_crawler(spider_name)
        crawler.signals = QuickSignals(crawler)
        for step in collect_seldom, dismiss_unused_worker:
            crawler.signals.connect(step, signals.spider_opened)
        if self.settings.getbool("TWISTED_REACTOR_ENABLED"):
            crawler.signals.connect(_list_no_generators, signals.spider_opened)
        crawling = process.crawl(crawler, **arguments)
        signal.signal(signal.SIGUSR1, lambda *_: _stop_queueing(crawler))
        process.start()
        supervisor = part(crawler, Supervisor) if has_parts(crawler) else Supervisor()
        supervisor.close()
        if crawling.done():
            crawling.result()
        if supervisor.failure:
            raise supervisor.failure
        return crawler


def _list_no_generators() -> None:
    """Scrapy makes six for each page. The loop would list each for a clean-up that no reactor asks for."""
    sys.set_asyncgen_hooks(firstiter=None)


def _stop_queueing(crawler: Crawler) -> None:
    from webcrawler.store.writer import Writer

    if has_parts(crawler):
        part(crawler, Writer).progress.stopped = True
