"""What the crawl asks of the reading process, and what it gets back."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

# The response headers that shape a reading. They are stored, so that a 304 can be read again.
READ_HEADERS = ("content-type", "link", "location", "refresh", "x-robots-tag")


class Brief(NamedTuple):
    """What holds for every page of a crawl."""

    user_agent: str = ""
    ignore_params: Collection[str] = ()
    keywords: Sequence[str] = ()
    whole_words: bool = False
    obey_nofollow: bool = True
    find_signouts: bool = False
    list_found: bool = False


class Job(NamedTuple):
    url: str
    status: int
    headers: dict[str, list[str]]
    body: bytes
    rendered: bool = False
    stored_digest: bytes | None = None  # of the body that the store has for this URL
    wants_fingerprint: bool = False
    may_be_shell: bool = False  # whether to find that out
    route_anchors: Collection[str] = ()  # routes whose `?id=` is only a place in the page


class Reading(NamedTuple):
    """All that the crawl needs to know about one response."""

    content_type: str | None = None
    error: str | None = None
    title: str | None = None
    description: str | None = None
    canonical: str | None = None
    noindex: bool = False
    redirect: str | None = None
    links: Sequence[str] = ()  # distinct identities, in page order
    link_order: Sequence[int] = ()  # every link, repeats too, as an index into `links`
    found: str = ""  # every link's whole URL, one a line, for the visit log
    nofollow: Collection[str] = ()  # identities that no link on the page lets us follow
    signouts: Collection[str] = ()  # identities whose link says "sign out"
    keywords: Mapping[str, int] = {}
    is_shell: bool = False  # its content is evidently left to scripts
    fingerprint: bytes | None = None
    digest: bytes | None = None  # None where no body is kept
    packed_body: bytes | None = None  # None also where the store has it already
