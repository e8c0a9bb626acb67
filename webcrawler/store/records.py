"""The values that go in and out of the store."""

import time
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from webcrawler.errors import ErrorCode
from webcrawler.records import Capture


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
    TOO_LONG = "too_long"


# A crawl that skipped a URL for one of these is not the whole site.
CUT_SHORT = frozenset({Reason.LIMIT, Reason.DEPTH, Reason.STOPPED, Reason.TRAP})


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
    compared: tuple[object, ...]  # the columns that decide whether the page has changed


@dataclass(slots=True, eq=False)
class Ticket:
    """A URL on its way to becoming a page. The fields down to `request` are a row of `frontier`."""

    url: str
    id: int
    depth: int | None = None
    parent: str | None = None
    parent_id: int | None = None
    is_start: bool = False  # a start URL, or where one redirects to
    rule: int | None = None  # the spider's rule that chose it
    mark: int = 0  # what trap detection noted of the way here
    turn: int = 0
    attempts: int = 0
    not_before: float = 0
    request: str | None = None
    link_mark: int = 0  # the mark for the links found on it
    stored: StoredVersion | None = None


@dataclass(slots=True)
class Visit:
    """What the store needs to know of a page beyond the feed's fields."""

    ticket: Ticket
    link_ids: list[int] = field(default_factory=list)
    capture: Capture = field(default_factory=Capture)
    error_code: ErrorCode | None = None
    seconds: float | None = None  # until the response's head had arrived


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
    pauses: dict[str, float] = field(default_factory=dict)  # origin to the time that it asked us to wait for
    certificates: dict[str, str] = field(default_factory=dict)  # a start origin to its certificate's end
    sitemaps_read: bool = False
    sitemap_failed: bool = False
    concluded: bool = False  # nothing more is fetched: only the results are left to write
