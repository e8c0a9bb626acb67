"""Response headers as text."""

from collections.abc import Collection
from string import printable
from urllib.parse import quote

import can_ada
from scrapy.http import Response

from webcrawler.web import urls


def header_text(value: bytes) -> str:
    """The value with bytes beyond ASCII percent-encoded, which is how a browser reads a URL in a header."""
    return value.decode() if value.isascii() else quote(value, safe=printable)


def redirect_target(url: str, status: int, location: bytes | None) -> str | None:
    """The http(s) URL that an answer to `url` redirects to, if any."""
    if not location or not 300 <= status < 400:
        return None
    target = urls.resolve(header_text(location), can_ada.parse(url))
    return target if target and urls.is_web(target) else None


def raw_header(response: Response, name: bytes) -> list[bytes]:
    """The values of the header with this lower-case name, as they came."""
    return [value for key, values in dict.items(response.headers) if key.lower() == name for value in values]


def pick_headers(response: Response, names: Collection[bytes]) -> dict[str, list[str]]:
    """The headers with these lower-case names. One pass, as each look-up in Scrapy's `Headers` is one too."""
    return {
        lowered.decode(): [header_text(value) for value in values]
        for name, values in dict.items(response.headers)
        if (lowered := name.lower()) in names and values
    }
