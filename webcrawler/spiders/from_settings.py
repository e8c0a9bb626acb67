"""Turning Scrapy's settings and the crawl's arguments into the plain values that the core takes."""

import sys
from datetime import timedelta
from math import inf

from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.options.arguments import Options
from webcrawler.options.browser_state import read_browser_state
from webcrawler.options.credentials import Credentials, HttpAuth
from webcrawler.options.login import Login
from webcrawler.options.starts import Starts
from webcrawler.parse.options import ParseOptions


def resume_within(options: Options, settings: BaseSettings) -> timedelta:
    is_paused_for_good = settings["JOBDIR"] and "resume_hours" not in options.model_fields_set
    return timedelta(
        hours=0 if options.fresh else min(inf if is_paused_for_good else options.resume_hours, 1e6)
    )


def read_credentials(options: Options, starts: Starts, settings: BaseSettings) -> Credentials:
    if (options.login or options.cookies) and not settings.getbool("COOKIES_ENABLED"):
        raise CrawlError("login and cookies do not work without COOKIES_ENABLED.")
    state = read_browser_state(options.cookies) if options.cookies else None
    return Credentials(starts.origins, options.headers, _take_http_auth(settings), Login.of(options), state)


def _take_http_auth(settings: BaseSettings) -> HttpAuth:
    """Out of the settings, which Scrapy would log, and send to every host of HTTPAUTH_DOMAIN."""
    auth = HttpAuth(
        settings["HTTPAUTH_USER"] or "", settings["HTTPAUTH_PASS"] or "", settings["HTTPAUTH_DOMAIN"]
    )
    for name in "HTTPAUTH_USER", "HTTPAUTH_PASS":
        settings.set(name, "", settings.getpriority(name) or 0)
    return auth


def shaping_settings(settings: BaseSettings) -> dict[str, int]:
    """Those that decide which pages are fetched, where they are not at their defaults."""
    off = {name: False for name in ("ROBOTSTXT_OBEY", "TRAPS_ENABLED") if not settings.getbool(name)}
    return {**off, "DEPTH_LIMIT": depth} if (depth := settings.getint("DEPTH_LIMIT")) else {**off}


def frontier_settings(
    settings: BaseSettings, credentials: Credentials, *, is_broad: bool
) -> FrontierSettings:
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
        concurrency_per_host=min(per_host, concurrency) if is_broad or per_host < concurrency else None,
        is_broad=is_broad,
        delay=settings.getfloat("DOWNLOAD_DELAY"),
        retry_times=settings.getint("RETRY_TIMES") if retries else 0,
        retry_statuses={int(status) for status in settings.getlist("RETRY_HTTP_CODES")},
        counts_every_retry=bool(settings.getpriority("RETRY_TIMES")) or not retries,
        is_signed_in=bool(credentials),
    )


def parse_options(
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
