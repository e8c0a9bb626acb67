"""Why a page was not rendered."""

from webcrawler.errors import ErrorCode, FetchError


def render_error(why: str) -> FetchError:
    return FetchError(ErrorCode.NEEDS_BROWSER, f"needs a browser, but {why}")


class NoBrowserError(Exception):
    """No browser could be started. The message says what to do about it."""


class CrawlClosingError(Exception):
    """No more requests are sent, so the page stays in the queue rather than be stored half built."""
