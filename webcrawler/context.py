"""What the components of one crawl share."""

import asyncio
import hashlib
import logging
import os
from collections.abc import Coroutine
from datetime import timedelta
from functools import cached_property
from typing import IO, Any, cast

import can_ada
import orjson
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from webcrawler.console import Console
from webcrawler.errors import CrawlError
from webcrawler.extract.extraction import Extraction
from webcrawler.extract.loading import load_extractors
from webcrawler.fetch.guard import AddressGuard
from webcrawler.frontier.gate import Gate
from webcrawler.frontier.queues import HostQueues
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.options.starts import Starts
from webcrawler.parse.messages import Brief
from webcrawler.parse.process import ReadingProcess
from webcrawler.setting_checks import check_settings
from webcrawler.store.records import Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.scope import Scope, Site, site_of

logger = logging.getLogger(__name__)

# Arguments that say how a crawl is kept, not what it finds.
_HOUSEKEEPING = ("output", "results", "fresh", "resume_hours", "keep", "urls")


def context_of(crawler: Crawler) -> "CrawlContext":
    return cast("CrawlContext", cast("Any", crawler.spider).context)


def _shaping_settings(settings: BaseSettings) -> dict[str, int]:
    """Those that decide which pages are fetched, where they are not at their defaults."""
    off = {name: False for name in ("ROBOTSTXT_OBEY", "TRAPS_ENABLED") if not settings.getbool(name)}
    return {**off, "DEPTH_LIMIT": depth} if (depth := settings.getint("DEPTH_LIMIT")) else {**off}


class CrawlContext:
    """Making one checks all input, and only then takes the folder. Raises CrawlError."""

    def __init__(self, crawler: Crawler, options: Options, spider: Spider) -> None:
        settings = crawler.settings
        check_settings(settings)
        if not (options.root_url or options.urls or spider.start_urls):
            from_environment = Options.parse({"root_url": os.environ.get("ROOT_URL")})
            options = options.model_copy(update={"root_url": from_environment.root_url})
        self.options = options
        self.starts = Starts(options, spider.start_urls)
        self.credentials = Credentials(self.starts.origins, options.headers, settings)
        for name in filter(settings.get, ("HTTPAUTH_USER", "HTTPAUTH_PASS")):  # Scrapy is about to log them
            settings.set(name, "(hidden)", settings.getpriority(name) or 0)
        self.extraction: Extraction = getattr(spider, "extraction", None) or Extraction()
        self.extraction.extractors += load_extractors(options.extractors)
        origins = self.starts.public_origins
        self.guard = AddressGuard(list(dict.fromkeys(urls.host_and_port(f"{each}/")[0] for each in origins)))
        self.user_agent: str = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        self.console = Console(settings, is_scrapyd_job=hasattr(spider, "_job"))
        #: What ended the crawl early, or kept it from writing its results.
        self.failure: CrawlError | None = None
        self.feed_files: list[IO[bytes]] = []
        self._crawler = crawler
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_closed = False

        # All that shapes the results, and is safe to store.
        description = options.public() | {
            "start_url": self.starts.first,
            "spider": spider.name,
            "extractors": self.extraction.names,
            "settings": _shaping_settings(settings),
        }
        self.store = Writer(
            options.output or self.starts.default_folder,
            self._shape(description),
            description,
            resume_within=timedelta(hours=0 if options.fresh else min(options.resume_hours, 1e6)),
        )
        self.progress = self.store.progress
        self.extraction.tallies = self.progress.extractor_tallies
        self.reader = ReadingProcess(self._brief(settings))
        self.queues = HostQueues(self.store, least_gap=settings.getfloat("DOWNLOAD_DELAY"))
        scope = Scope(origins, options.hosts, options.within)
        self.gate = Gate(options, settings, scope, self.credentials, self.store, self.queues)

    def _shape(self, description: dict[str, Any]) -> str:
        """The hash that a resume must match. With credentials in it, it is slow to guess at."""
        shaping = {name: value for name, value in description.items() if name not in _HOUSEKEEPING}
        public = orjson.dumps(shaping, option=orjson.OPT_SORT_KEYS)
        secret = self.starts.digest.encode() + self.credentials.secret
        return hashlib.pbkdf2_hmac("sha256", secret, public, 200_000 if self.credentials else 1).hex()

    def _brief(self, settings: BaseSettings) -> Brief:
        return Brief(
            user_agent=self.user_agent,
            ignore_params=self.options.ignore_params,
            keywords=self.options.keywords,
            whole_words=self.options.whole_words,
            obey_nofollow=settings.getbool("ROBOTSTXT_OBEY"),
            find_signouts=bool(self.credentials),
            list_found=settings["VISIT_LOG"] == "visitor",
        )

    @property
    def reads_sitemaps(self) -> bool:
        return self.options.sitemaps and self.options.follow and not self.gate.depth_limit

    def resumes_only_on(self, origin: str) -> bool:
        """Whether this is a resumed crawl whose pages so far are all on that site."""
        return self.store.is_resumed and self._sites_so_far == {site_of(origin)}

    @cached_property
    def _sites_so_far(self) -> set[Site]:
        return set(map(site_of, self.store.pages.origins()))

    def feed(self, source: Ticket | None, hrefs: list[str]) -> None:
        """Queue URLs that the user's code asks for, by way of the page `source` if there is one."""
        base = can_ada.parse(source.url) if source else None
        for href in hrefs:
            url = urls.resolve(href, base) if base else urls.parse_typed(href)
            if url and urls.is_web(url):
                self.gate.admit_fed(urls.identity(url, self.options.ignore_params), source)

    def stop_queueing(self) -> None:
        """Queue no new link. The crawl ends when the queue is drained."""
        self.progress.stopped = True

    def run_task(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` beside the crawl, until that ends. If it fails, so does the crawl."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            if not isinstance(error, CrawlError):
                logger.error("A task of the crawl failed", exc_info=error)
            self.fail(error if isinstance(error, CrawlError) else CrawlError(f"The crawl failed: {error!r}."))

    def fail(self, error: CrawlError) -> None:
        """Interrupt the crawl, so that the same command resumes it, and have it exit non-zero."""
        if self.failure:
            return
        self.failure = error
        if self._crawler.engine.running:
            closing = self._crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
            self._closing = asyncio.create_task(closing)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        for task in self._tasks:
            task.cancel()
        self.reader.close()
        self.store.close()
