"""The records that pass between the frontier, fetching and parsing. All of them can be pickled."""

from typing import NamedTuple

from webcrawler.web.heads import Fields


class Fetched(NamedTuple):
    """One response. The body is decompressed, and `headers` say so: they have no Content-Encoding."""

    url: str
    status: int
    headers: Fields
    body: bytes
    protocol: str = "HTTP/1.1"
    flags: tuple[str, ...] = ()  # Scrapy's response flags, such as `body_dropped` and `dataloss`
