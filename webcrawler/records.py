"""The records that pass between the frontier, fetching and parsing. All of them can be pickled."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from webcrawler.errors import ErrorCode
from webcrawler.items import Page
from webcrawler.web.fingerprints import Fingerprint
from webcrawler.web.heads import Fields, join_head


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

    @property
    def head(self) -> bytes:
        """The status line and headers as they were served, without cookies."""
        coding = (
            {b"Content-Encoding": [self.content_encoding.encode("latin-1")]} if self.content_encoding else {}
        )
        return join_head(self.protocol, self.status, self.headers | coding if coding else self.headers)


@dataclass(slots=True)
class Capture:
    """What the store keeps of a response, beside the page's own fields."""

    head: bytes | None = None  # the status line and headers as served, without cookies
    headers: dict[str, list[str]] = field(default_factory=dict)  # those that say how to read the body
    etag: str | None = None
    last_modified: str | None = None
    variant: str = ""  # tells the requests apart that may get another answer: see `RevalidateMiddleware`
    digest: bytes | None = None  # None where no body is kept
    packed_body: bytes | None = None  # None also where the store has it already
    packed_served_body: bytes | None = None  # where the body was made from it, or none is kept


@dataclass(slots=True)
class Parsed:
    """All that the crawl needs to know about one response."""

    page: Page  # without what only the frontier knows: its depth and parent
    capture: Capture = field(default_factory=Capture)
    error_code: ErrorCode | None = None
    link_order: Sequence[int] = ()  # every link, repeats too, as an index into `page.links`
    location: str = ""  # where it redirects, before that is made an identity
    referrer_policy: str | None = None
    found: str = ""  # the visit log's line for each link, with a line break before it
    nofollow: Collection[str] = ()  # identities that no link on the page lets us follow
    signouts: Collection[str] = ()  # identities whose link says "sign out"
    unsafe: Collection[str] = ()  # identities whose link says that it changes something
    unsafe_method: Collection[str] = ()  # identities that this page links to only by POST or the like
    assets: Sequence[str] = ()  # the identities of what it loads, where those are wanted
    sign_in_prompt: Literal["instead", "beside", "link"] | None = None  # looked for only if signed in
    is_shell: bool = False  # its content is evidently left to scripts
    fingerprint: Fingerprint | None = None
    answers: dict[str, list[str]] | None = None  # to the `queries` of its hints

    def fail(self, code: ErrorCode, message: str) -> "Parsed":
        self.error_code, self.page.error = code, message
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """As plain values, which is twice as quick as with the names of three classes and their fields."""
        return _parsed, (_page_values(self.page), _capture_values(self.capture), *_parsed_values(self)[2:])


def _parsed(page: tuple[Any, ...], capture: tuple[Any, ...], *others: Any) -> Parsed:
    return Parsed(Page(*page), Capture(*capture), *others)


_page_values, _capture_values, _parsed_values = (
    attrgetter(*[each.name for each in fields(record)]) for record in (Page, Capture, Parsed)
)
