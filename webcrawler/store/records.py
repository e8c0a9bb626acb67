"""The values that go in and out of the store."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from webcrawler.errors import ErrorCode
from webcrawler.records import Capture, Fetched

if TYPE_CHECKING:
    from asyncio import Future


class Reason(StrEnum):
    """Why a URL that was seen is not a page."""

    OFFSITE = "offsite"
    STATIC = "static"
    ROBOTS = "robots"
    NOFOLLOW = "nofollow"
    DENIED = "denied"
    DEPTH = "depth"
    LIMIT = "limit"
    STOPPED = "stopped"
    TRAP = "trap"
    PRIVATE = "private"
    SIGNOUT = "signout"
    UNSAFE = "unsafe"
    TOO_LONG = "too_long"
    UNREACHABLE = "unreachable"


# A crawl that skipped a URL for one of these is not the whole site.
CUT_SHORT = frozenset({Reason.LIMIT, Reason.DEPTH, Reason.STOPPED, Reason.TRAP, Reason.UNREACHABLE})


def timestamp() -> str:
    """Now, in ISO 8601 UTC with milliseconds."""
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_second(seconds)}.{milliseconds:03}Z"


@lru_cache(maxsize=1)
def _second(epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(epoch))


class StoredVersion(NamedTuple):
    """The newest body that an earlier crawl stored for a URL: columns of `content`."""

    content_id: int
    body_id: int
    digest: bytes
    rendered: bool
    headers: str
    etag: str | None
    last_modified: str | None
    variant: str | None
    head: bytes | None
    served_body_id: int | None
    compared: tuple[object, ...]  # the columns that decide whether the page has changed


class Kind(Enum):
    """What a ticket is for. Only pages' tickets are stored."""

    PAGE = auto()
    ROBOTS = auto()
    SITEMAP = auto()
    CHECK = auto()
    FILE = auto()  # an asset or another file to keep
    SUBRESOURCE = auto()  # what a page asks for in the browser
    PROBE = auto()  # a question of our own about the site
    CONTROL = auto()  # a page that was served, asked for again to see how its host is
    SIGN_IN = auto()  # a step of signing in, or a test of whether the session still holds
    REQUEST = auto()  # the user's own, where it is no page: a POST, a repeat, another site's


class SentCookies(NamedTuple):
    jar: Hashable = None
    seeds: Sequence[bytes] = ()
    header: bytes = b""


@dataclass(slots=True, eq=False)
class Ticket:
    """One URL to request. The fields down to `referrer_policy` are a row of `frontier`."""

    url: str
    id: int = 0
    depth: int | None = None
    parent: str | None = None
    parent_id: int | None = None
    is_start: bool = False  # a start URL, or where one redirects to
    rule: int | None = None  # the spider's rule that chose it
    mark: int = 0  # what trap detection noted of the way here
    turn: int = 0
    attempts: int = 0
    not_before: float = 0
    request: str | None = None  # JSON, where the user's code made the request
    priority: int = 0
    referrer_policy: str | None = None  # the parent's

    # How to ask.
    kind: Kind = Kind.PAGE
    exact_url: str | None = None  # where that is not `url`
    method: str = "GET"
    headers: dict[str, str] | None = None
    body: bytes = b""
    body_prefix: int | None = None  # the bytes of the response that are wanted, if not all
    max_size: int | None = None
    max_retries: int | None = None
    may_be_file: bool = False  # it is wanted whatever its extension
    ignores_robots: bool = False
    is_anonymous: bool = False  # it goes without the session, to see what a stranger gets

    # How it has gone so far.
    refusal: Reason | None = None
    sent_at: float = 0  # 0 while it waits its turn
    failed_at: float = 0  # when it first did
    given_up: str | None = None  # why a 429 or 503 is not retried any more
    wall: str = ""  # how its last answer may have stood in for every page, though it was no error
    second_chances: int = 0  # how often its failure turned out to be the host's
    hops: int = 0  # the redirects behind it
    redirects: tuple[tuple[str, int], ...] = ()  # the pages that redirected to it, with their statuses
    cookies: SentCookies = SentCookies()  # noqa: RUF009 - it is immutable
    stored: StoredVersion | None = None
    variant: str = ""  # of the request that was answered
    new_links: "dict[str, Ticket] | None" = None  # admitted, and left for the spider's rules to choose from
    link_mark: int = 0  # the `mark` and `referrer_policy` for the links found on it
    link_referrer_policy: str | None = None
    link_redirects: tuple[tuple[str, int], ...] = ()  # the `redirects` for its own target
    carrier: Any = None  # the Scrapy request that it travels in
    answer: "Future[Fetched] | None" = None  # where someone waits for it


@dataclass(slots=True)
class Visit:
    """What the store needs to know of a page beyond the feed's fields."""

    ticket: Ticket
    link_ids: list[int] = field(default_factory=list)
    capture: Capture = field(default_factory=Capture)
    error_code: ErrorCode | None = None
    seconds: float | None = None  # until the response's head had arrived
    certificate_expires: str | None = None


@dataclass(slots=True)
class Progress:
    """How far a crawl has come. It is saved with every commit, for a resume and for whoever is watching."""

    pages: int = 0
    failures: int = 0
    queued: int = 0
    seconds: float = 0
    keyword_pages: dict[str, int] = field(default_factory=dict)
    extractor_tallies: dict[str, dict[str, int]] = field(default_factory=dict)
    seeded: bool = False  # all start URLs are queued
    started: bool = False  # one of them led to a page
    start_error: str | None = None
    stopped: bool = False  # no new link is queued
    level: int = 0  # under DEPTH_LIMIT, the depth being fetched
    adopted: list[str] = field(default_factory=list)  # origins that start URLs redirected to
    # The origins that a spider's own `start` has named, and whether each gets the credentials.
    own_starts: dict[str, bool] = field(default_factory=dict)
    pauses: dict[str, float] = field(default_factory=dict)  # origin to the time that it asked us to wait for
    slow_downloads: dict[str, float] = field(default_factory=dict)  # a few URLs to the seconds waited so far
    other_requests: int = 0  # queued besides the new pages: retries, link checks, sitemaps
    certificates: dict[str, str] = field(default_factory=dict)  # an origin to its certificate's end
    unfed: dict[str, None] = field(default_factory=dict)  # pages stored, and not yet out of the pipelines
    redundant_parameters: list[str] = field(default_factory=list)  # they only reorder, or change nothing
    page_folders: list[str] = field(default_factory=list)  # where an extension is part of a page's name
    intranet_hosts: dict[str, None] = field(default_factory=dict)  # checked, and at private addresses
    sitemaps_read: bool = False
    files_kept: bool = False  # until then, the link checks that wait are files
    sitemap_failed: bool = False
    concluded: bool = False  # nothing more is fetched: only the results are left to write
