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
    ip_address: str | None = None  # of the server, or of its proxy
    latency: float = 0  # seconds until the headers had arrived
    content_encoding: str | None = None  # as it was served
    certificate: bytes | None = None  # the server's own, in DER
    certificate_expires: str | None = None  # ISO 8601
