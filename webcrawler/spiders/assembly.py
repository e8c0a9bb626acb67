"""Building the core's parts for one crawl, once all of its input has been checked."""

import asyncio
import logging
import os
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.spiders import CrawlSpider

from webcrawler import components
from webcrawler.browser.chromium import check_browser_settings
from webcrawler.browser.network import Network
from webcrawler.browser.renderer import Renderer
from webcrawler.console import Console
from webcrawler.errors import CrawlError
from webcrawler.extract.extraction import Extraction
from webcrawler.extract.loading import load_extractors
from webcrawler.fetch.guard import AddressGuard
from webcrawler.frontier.cut_urls import CutUrls
from webcrawler.frontier.file_links import FileLinks
from webcrawler.frontier.frontier import Frontier
from webcrawler.options.arguments import Options
from webcrawler.options.shape import open_shape_of, shape_of, with_own_arguments
from webcrawler.options.starts import Starts
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.pool import ParserPool
from webcrawler.parts import provide
from webcrawler.setting_checks import check_settings
from webcrawler.spiders import from_settings
from webcrawler.spiders.callbacks import Callbacks
from webcrawler.spiders.links import allowed_hosts, rule_chooser
from webcrawler.spiders.requests import TicketRequests
from webcrawler.spiders.visitor import Visitor
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls

if TYPE_CHECKING:
    from webcrawler.cluster.assembly import Cluster

_FEW_HOSTS = 10
_CLOSING = (EngineState.SPIDER_CLOSING, EngineState.STOPPING, EngineState.STOPPED)


def assemble(
    spider: CrawlSpider, arguments: dict[str, Any], own_arguments: dict[str, Any], *, has_own_start: bool
) -> None:
    """Give `spider` its parts, and Scrapy our components. Raises CrawlError, and then touches no file."""
    crawler, settings = spider.crawler, spider.settings
    for name in "scrapy.crawler", "asyncio":
        logging.getLogger(name).addFilter(_in_one_line)
    if not (arguments.get("root_url") or arguments.get("urls") or spider.start_urls or has_own_start):
        arguments["root_url"] = os.environ.get("ROOT_URL")
    if not arguments.get("hosts"):
        arguments["hosts"] = allowed_hosts(spider)
    options = Options.parse(arguments)
    components.install(settings)
    check_settings(settings)
    check_browser_settings(settings)
    starts = Starts(options, spider.start_urls, fallback_name=spider.name if has_own_start else None)
    credentials = from_settings.read_credentials(options, starts, settings)
    extraction: Extraction = getattr(spider, "extraction", None) or Extraction()
    extraction.extractors += load_extractors(options.extractors)
    # A folder's crawl begins on this machine, whatever its base URL.
    origins = ["http://127.0.0.1"] if settings["STATIC_FOLDER"] else starts.public_origins
    guard = AddressGuard(
        list(dict.fromkeys(urls.host_and_port(f"{each}/")[0] for each in origins)),
        public_only=settings.getbool("PUBLIC_ADDRESSES_ONLY"),
    )
    if credentials.login:
        guard.add_start(urls.host_and_port(credentials.login.url)[0])
    console = Console(settings, is_scrapyd_job=hasattr(spider, "_job"))
    is_broad = len(starts.origins) > _FEW_HOSTS or "*" in options.hosts
    rules = from_settings.frontier_settings(settings, credentials, is_broad=is_broad)
    parse_options = from_settings.parse_options(options, settings, rules, credentials)
    cluster = _cluster(crawler, parse_options, extraction) if settings["CLUSTER"] else None

    # All that shapes the results, and is safe to store.
    description = options.public() | {
        "start_url": starts.first,
        "spider": spider.name,
        "extractors": extraction.names,
        "settings": from_settings.shaping_settings(settings),
    }
    shaping = with_own_arguments(description, own_arguments)
    store = Writer(
        options.output or starts.default_folder,
        shape_of(shaping, starts, credentials),
        description
        | {"signed_in": bool(credentials), "password_in_url": starts.origins != starts.public_origins},
        resume_within=from_settings.resume_within(options, settings),
        open_shape=open_shape_of(shaping, starts) if credentials.may_sign_in else None,
    )
    extraction.tallies = store.progress.extractor_tallies
    supervisor = Supervisor(lambda: _interrupt(crawler), lambda: crawler.engine.state in _CLOSING)
    parser = cluster.parser if cluster else ParserPool(parse_options, settings.getint("WORKERS"))
    for close in store.close, parser.close, supervisor.cancel_tasks:
        supervisor.callback(close)
    frontier = Frontier(options, rules, starts, credentials, store, supervisor)
    frontier.rule_for = rule_chooser(spider.rules)
    _add_reviews(frontier, store, parser)
    renderer = cluster.renderer(options) if cluster else Renderer(crawler, options, parser.is_shell)
    requests = TicketRequests(crawler, options, store.session_file)
    accept = None
    if credentials.may_sign_in:
        from webcrawler.spiders.session import provide_session

        accept = provide_session(crawler, frontier, credentials, store, parser)
    visitor = Visitor(
        frontier, parser, renderer, cluster.extraction(extraction) if cluster else extraction, accept
    )
    if cluster:
        provide(spider, cluster.fetcher)
    callbacks = Callbacks(crawler, frontier, visitor, requests, supervisor)
    provide(
        spider, options, starts, credentials, extraction, guard, console, store, supervisor, parser, frontier
    )
    provide(
        spider,
        renderer,
        Network(crawler, frontier, credentials, store),
        requests,
        callbacks,
    )


def _cluster(crawler: Crawler, parse_options: ParseOptions, extraction: Extraction) -> "Cluster":
    if not find_spec("distributed"):
        raise CrawlError("CLUSTER needs Dask: pip install 'webcrawler[cluster]'")
    from webcrawler.cluster.assembly import Cluster

    return Cluster(crawler, parse_options, extraction)


def _add_reviews(frontier: Frontier, store: Writer, parser: ParserPool) -> None:
    """The second looks at URLs that were skipped as files or as traps."""
    frontier.add_review(FileLinks(frontier, store).review)
    if traps := frontier.admission.traps:
        hints = Hints(wants_fingerprint=True, may_be_shell=frontier.options.render != "never")
        frontier.add_review(CutUrls(frontier, store, traps, partial(parser.parse, hints=hints)).review)


def _interrupt(crawler: Crawler) -> asyncio.Task[None] | None:
    if not crawler.engine.spider:  # it has closed
        return None
    return asyncio.create_task(crawler.engine.close_spider_async(reason="failed", mode="fast", error=True))


def _in_one_line(record: logging.LogRecord) -> bool:
    """Scrapy's own `crawl` command logs a spider that cannot start with a traceback."""
    if record.exc_info and isinstance(error := record.exc_info[1], CrawlError):
        record.msg, record.args, record.exc_info = "%s", (error,), None
    return True
