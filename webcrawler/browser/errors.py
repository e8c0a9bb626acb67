"""Why a page was not rendered."""

from webcrawler.errors import ErrorCode, FetchError


def render_error(why: str) -> FetchError:
    return FetchError(ErrorCode.NEEDS_BROWSER, f"needs a browser, but {why}")


class NoBrowserError(Exception):
    """No browser could be started. The message says what to do about it."""
