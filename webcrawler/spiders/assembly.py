"""Building the core's parts for one crawl, once all of its input has been checked."""

import asyncio
import logging
import os
import sys
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from math import inf
from typing import TYPE_CHECKING, Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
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
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.options.arguments import Options
from webcrawler.options.browser_state import read_browser_state
from webcrawler.options.credentials import Credentials, HttpAuth
from webcrawler.options.login import Login
from webcrawler.options.shape import open_shape_of, shape_of, with_own_arguments
from webcrawler.options.starts import Starts
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.pool import ParserPool
from webcrawler.parts import provide
from webcrawler.setting_checks import check_settings
from webcrawler.spiders.callbacks import Callbacks
from webcrawler.spiders.links import allowed_hosts, rule_chooser
from webcrawler.spiders.requests import TicketRequests
from webcrawler.spiders.visitor import Visitor
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls
from webcrawler.workers.pool import spare_cores

if TYPE_CHECKING:
    from webcrawler.cluster.assembly import Cluster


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
    credentials = _credentials(options, starts, settings)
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
    rules = _frontier_settings(settings, credentials)
    parse_options = _parse_options(options, settings, rules, credentials)
    cluster = _cluster(crawler, parse_options, extraction) if settings["CLUSTER"] else None

    # All that shapes the results, and is safe to store.
    description = options.public() | {
        "start_url": starts.first,
        "spider": spider.name,
        "extractors": extraction.names,
        "settings": _shaping_settings(settings),
    }
    shaping = with_own_arguments(description, own_arguments)
    store = Writer(
        options.output or starts.default_folder,
        shape_of(shaping, starts, credentials),
        description
        | {"signed_in": bool(credentials), "password_in_url": starts.origins != starts.public_origins},
        resume_within=_resume_within(options, settings),
        open_shape=open_shape_of(shaping, starts) if credentials.may_sign_in else None,
    )
    extraction.tallies = store.progress.extractor_tallies
    supervisor = Supervisor(lambda: _interrupt(crawler))
    parser = (
        cluster.parser if cluster else ParserPool(parse_options, settings.getint("WORKERS") or spare_cores())
    )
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
        cluster.take_over_downloads(visitor.hints)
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


def _resume_within(options: Options, settings: BaseSettings) -> timedelta:
    is_paused_for_good = settings["JOBDIR"] and "resume_hours" not in options.model_fields_set
    return timedelta(
        hours=0 if options.fresh else min(inf if is_paused_for_good else options.resume_hours, 1e6)
    )


def _cluster(crawler: Crawler, parse_options: ParseOptions, extraction: Extraction) -> "Cluster":
    if not find_spec("distributed"):
        raise CrawlError("CLUSTER needs Dask: pip install 'webcrawler[cluster]'")
    from webcrawler.cluster.assembly import Cluster

    return Cluster(crawler, parse_options, extraction)


def _credentials(options: Options, starts: Starts, settings: BaseSettings) -> Credentials:
    if (options.login or options.cookies) and not settings.getbool("COOKIES_ENABLED"):
        raise CrawlError("login and cookies do not work without COOKIES_ENABLED.")
    state = read_browser_state(options.cookies) if options.cookies else None
    return Credentials(starts.origins, options.headers, _take_http_auth(settings), Login.of(options), state)


def _add_reviews(frontier: Frontier, store: Writer, parser: ParserPool) -> None:
    """The second looks at URLs that were skipped as files or as traps."""
    frontier.add_review(FileLinks(frontier, store).review)
    if traps := frontier.admission.traps:
        hints = Hints(wants_fingerprint=True, may_be_shell=frontier.options.render != "never")
        frontier.add_review(CutUrls(frontier, store, traps, partial(parser.parse, hints=hints)).review)


def _take_http_auth(settings: BaseSettings) -> HttpAuth:
    """Out of the settings, which Scrapy would log, and send to every host of HTTPAUTH_DOMAIN."""
    auth = HttpAuth(
        settings["HTTPAUTH_USER"] or "", settings["HTTPAUTH_PASS"] or "", settings["HTTPAUTH_DOMAIN"]
    )
    for name in "HTTPAUTH_USER", "HTTPAUTH_PASS":
        settings.set(name, "", settings.getpriority(name) or 0)
    return auth


def _shaping_settings(settings: BaseSettings) -> dict[str, int]:
    """Those that decide which pages are fetched, where they are not at their defaults."""
    off = {name: False for name in ("ROBOTSTXT_OBEY", "TRAPS_ENABLED") if not settings.getbool(name)}
    return {**off, "DEPTH_LIMIT": depth} if (depth := settings.getint("DEPTH_LIMIT")) else {**off}


def _frontier_settings(settings: BaseSettings, credentials: Credentials) -> FrontierSettings:
    concurrency = settings.getint("CONCURRENT_REQUESTS") or 1000
    per_host, retries = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), settings.getbool("RETRY_ENABLED")
    return FrontierSettings(
        user_agent=settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "",
        obeys_robots=settings.getbool("ROBOTSTXT_OBEY"),
        detects_traps=settings.getbool("TRAPS_ENABLED"),
        checks_other_sites=settings.getbool("CHECK_OTHER_SITES"),
        depth_limit=settings.getint("DEPTH_LIMIT"),
        longest_url=settings.getint("URLLENGTH_LIMIT") or sys.maxsize,
        concurrency=concurrency,
        concurrency_per_host=per_host if per_host < concurrency else None,
        delay=settings.getfloat("DOWNLOAD_DELAY"),
        retry_times=settings.getint("RETRY_TIMES") if retries else 0,
        retry_statuses={int(status) for status in settings.getlist("RETRY_HTTP_CODES")},
        counts_every_retry=bool(settings.getpriority("RETRY_TIMES")) or not retries,
        is_signed_in=bool(credentials),
    )


def _parse_options(
    options: Options, settings: BaseSettings, rules: FrontierSettings, credentials: Credentials
) -> ParseOptions:
    return ParseOptions(
        user_agent=rules.user_agent,
        ignore_params=options.ignore_params,
        keywords=options.keywords,
        whole_words=options.whole_words,
        select=options.select,
        obey_nofollow=rules.obeys_robots,
        find_signouts=bool(credentials),
        read_documents=options.keeps("documents"),
        find_assets=options.keeps("assets"),
        keep_files=bool(options.files),
        list_found=settings["VISIT_LOG"] == "visitor",
    )


def _interrupt(crawler: Crawler) -> asyncio.Task[None] | None:
    if not crawler.engine.spider:  # it has closed
        return None
    return asyncio.create_task(crawler.engine.close_spider_async(reason="failed", mode="fast", error=True))


def _in_one_line(record: logging.LogRecord) -> bool:
    """Scrapy's own `crawl` command logs a spider that cannot start with a traceback."""
    if record.exc_info and isinstance(error := record.exc_info[1], CrawlError):
        record.msg, record.args, record.exc_info = "%s", (error,), None
    return True
