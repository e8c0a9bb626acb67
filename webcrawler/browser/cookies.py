"""The crawl's cookies that a page's scripts may read."""

from typing import Any

from scrapy.http import Response

from webcrawler import meta
from webcrawler.options.credentials import Credentials
from webcrawler.web import urls


def script_cookies(served: Response, credentials: Credentials) -> list[Any]:
    """Those sent for the page, as Playwright takes them. None where a script could carry off the sign-in."""
    if credentials.is_signed_in(served.url):
        return []
    pairs = served.meta.get(meta.COOKIES_SENT, b"").decode(errors="replace").split("; ")
    return [
        {"name": name, "value": value, "url": f"{urls.origin(served.url)}/"}
        for name, _, value in (pair.partition("=") for pair in pairs if pair)
    ]
