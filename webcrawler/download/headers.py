"""Response headers as text."""

from collections.abc import Collection
from string import printable
from urllib.parse import quote

from scrapy.http import Response


def header_text(value: bytes) -> str:
    """The value with bytes beyond ASCII percent-encoded, which is how a browser reads a URL in a header."""
    return value.decode() if value.isascii() else quote(value, safe=printable)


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
