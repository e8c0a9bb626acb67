"""Naming a bad scrapy-playwright setting up front. Its value may hold a token, and is not shown."""

from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError

_OBJECTS = ("CDP_KWARGS", "CONNECT_KWARGS", "CONTEXTS", "LAUNCH_OPTIONS")
_COUNTS = ("DOWNLOAD_TIMEOUT", "MAX_CONTEXTS", "MAX_PAGES_PER_CONTEXT")


def check_browser_settings(settings: BaseSettings) -> None:
    """Raises CrawlError."""
    if settings["PLAYWRIGHT_CDP_URL"] and settings["PLAYWRIGHT_CONNECT_URL"]:
        raise CrawlError("Set only one of PLAYWRIGHT_CDP_URL and PLAYWRIGHT_CONNECT_URL.")
    for name in (f"PLAYWRIGHT_{each}" for each in _OBJECTS):
        try:
            settings.getdict(name)
        except (TypeError, ValueError):
            raise CrawlError(f"Bad {name}: expected a JSON object.") from None
    for name in (f"PLAYWRIGHT_{each}" for each in _COUNTS):
        if not str(settings[name] or 0).isdecimal():
            raise CrawlError(f"Bad {name}: expected a whole number.")
