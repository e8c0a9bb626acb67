"""What a fetcher is told. Both records can be pickled."""

from typing import NamedTuple

from webcrawler.web.heads import Fields

PROXY_REFUSAL = "the proxy refused the request with status 407"


class FetchRequest(NamedTuple):
    url: str  # sent as written, without its fragment and user name
    headers: Fields
    method: str = "GET"
    body: bytes = b""
    timeout: float = 0  # seconds for the whole download; 0 is no limit
    max_size: int = 0  # of the decompressed body; 0 is no limit
    page_body_only: bool = False  # drop a large body that is neither HTML nor plain text
    body_prefix: int | None = None  # keep this many bytes of any body, and hang up
    body_file: str | None = None  # write the body there, as it was sent
    allow_dataloss: bool = False  # keep a body that was cut short
    proxy: str | None = None
    proxy_headers: tuple[bytes, ...] = ()  # whole lines
    bind_address: tuple[str, int] | None = None
    reads_documents: bool = False  # a PDF or Office file counts as a page's body

    @property
    def is_repeatable(self) -> bool:
        return self.method in ("GET", "HEAD") and not self.body


class FetchSettings(NamedTuple):
    max_connections: int = 256
    keep_alive: float = 240  # seconds for which an idle connection is reused
    verify_certificates: bool = True
    ciphers: str | None = "DEFAULT"
    min_tls: str | None = None  # such as "TLSv1.2"
    max_tls: str | None = None
