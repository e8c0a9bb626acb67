"""Naming a bad `-s` value up front, where Scrapy would stumble on it later with a traceback."""

import codecs
import logging
from math import inf
from pathlib import Path

from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.web.harmless import for_terminal

VISIT_LOGS = ("visitor", "requests", "off")

_COUNTS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CLOSESPIDER_PAGECOUNT_NO_ITEM",
    "CLOSESPIDER_TIMEOUT_NO_ITEM",
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "DEPTH_LIMIT",
    "DOWNLOAD_MAXSIZE",
    "FEED_EXPORT_BATCH_ITEM_COUNT",
    "RETRY_TIMES",
    "SLOW_HOST_REQUESTS",
    "URLLENGTH_LIMIT",
    "WORKERS",
)
_NUMBERS = (
    "AUTOTHROTTLE_MAX_DELAY",
    "AUTOTHROTTLE_START_DELAY",
    "AUTOTHROTTLE_TARGET_CONCURRENCY",
    "CLOSESPIDER_TIMEOUT",
    "CLUSTER_TIMEOUT",
    "DOWNLOAD_DELAY",
    "DOWNLOAD_TIMEOUT",
)
_SWITCHES = (
    "AUTOTHROTTLE_ENABLED",
    "COOKIES_ENABLED",
    "DOWNLOAD_VERIFY_CERTIFICATES",
    "PUBLIC_ADDRESSES_ONLY",
    "RETRY_ENABLED",
    "ROBOTSTXT_OBEY",
    "TRAPS_ENABLED",
    "CHECK_OTHER_SITES",
)


def check_settings(settings: BaseSettings) -> None:
    """Raises CrawlError."""
    for name in Options.model_fields:
        if name in settings:
            raise CrawlError(f"{name} is an argument, not a setting: use -a {name}=... in place of -s.")
    for names, read, expected in (
        (_COUNTS, settings.getint, "a whole number"),
        (_NUMBERS, settings.getfloat, "a number, such as 2 or 0.5"),
        (_SWITCHES, settings.getbool, "True or False"),
    ):
        for name in names:
            try:
                is_valid = 0 <= read(name) < inf
            except (TypeError, ValueError):
                is_valid = False
            if not is_valid:
                raise _bad(settings, name, expected)
    if settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") < 1:
        raise _bad(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", "1 or more")
    if settings["VISIT_LOG"] not in VISIT_LOGS:
        raise _bad(settings, "VISIT_LOG", "visitor, requests or off")
    if not all(str(code).strip().isdecimal() for code in settings.getlist("RETRY_HTTP_CODES")):
        raise _bad(settings, "RETRY_HTTP_CODES", "status codes, such as 500,502")
    try:
        codecs.lookup(settings["FEED_EXPORT_ENCODING"] or "utf-8")
    except LookupError:
        raise _bad(settings, "FEED_EXPORT_ENCODING", "an encoding, such as utf-8") from None


def check_log_settings(settings: BaseSettings) -> None:
    """The process uses these before there is a spider. Raises CrawlError."""
    level, file = settings["LOG_LEVEL"], settings["LOG_FILE"]
    if isinstance(level, str) and level not in logging.getLevelNamesMapping():
        raise _bad(settings, "LOG_LEVEL", "DEBUG, INFO, WARNING, ERROR or CRITICAL")
    if file:
        try:
            Path(file).open("ab").close()
        except OSError as error:
            raise CrawlError(f"Cannot write the LOG_FILE {file}: {error.strerror}.") from None


def _bad(settings: BaseSettings, name: str, expected: str) -> CrawlError:
    return CrawlError(for_terminal(f"Bad {name}: expected {expected}, not {settings[name]!r}."))
