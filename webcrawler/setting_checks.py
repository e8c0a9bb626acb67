"""Naming a bad `-s` value up front, where Scrapy would stumble on it later with a traceback."""

from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError
from webcrawler.web.harmless import for_terminal

VISIT_LOGS = ("visitor", "requests", "off")

_COUNTS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "DEPTH_LIMIT",
    "DOWNLOAD_MAXSIZE",
    "RETRY_TIMES",
)
_SECONDS = ("CLOSESPIDER_TIMEOUT", "DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT")
_SWITCHES = (
    "AUTOTHROTTLE_ENABLED",
    "COOKIES_ENABLED",
    "DOWNLOAD_VERIFY_CERTIFICATES",
    "RETRY_ENABLED",
    "ROBOTSTXT_OBEY",
    "TRAPS_ENABLED",
)


def check_settings(settings: BaseSettings) -> None:
    """Raises CrawlError."""
    for names, read, expected in (
        (_COUNTS, settings.getint, "a whole number"),
        (_SECONDS, settings.getfloat, "a number of seconds"),
        (_SWITCHES, settings.getbool, "True or False"),
    ):
        for name in names:
            try:
                is_valid = read(name) >= 0
            except (TypeError, ValueError):
                is_valid = False
            if not is_valid:
                raise _bad(settings, name, expected)
    if settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") < 1:
        raise _bad(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", "1 or more")
    if settings["VISIT_LOG"] not in VISIT_LOGS:
        raise _bad(settings, "VISIT_LOG", "visitor, requests or off")


def _bad(settings: BaseSettings, name: str, expected: str) -> CrawlError:
    return CrawlError(for_terminal(f"Bad {name}: expected {expected}, not {settings[name]!r}."))
