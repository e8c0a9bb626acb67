"""What the coordinator tells a worker, and what comes back, beside the core's own records."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webcrawler.fetch.request import FetchSettings
from webcrawler.parse.options import ParseOptions

ANY_HOST = "*"


class Setup(NamedTuple):
    """What holds for a whole crawl. None of it is a credential."""

    fetch_settings: FetchSettings
    parse_options: ParseOptions
    extractors: bytes | None  # a pickled list, where they run on the workers
    browser_settings: bytes | None  # a pickled dictionary, where pages are rendered there


class Exchange(NamedTuple):
    """A Scrapy response and its request, as far as they can travel."""

    response: dict[str, Any]
    request: dict[str, Any]


class RenderingOrder(NamedTuple):
    served: Exchange
    is_live: bool  # extractors will want the open page
    local_storage: dict[str, str]  # of the sign-in, for this page's origin


class ExtractionOrder(NamedTuple):
    positions: list[int]  # of the extractors that want the page
    topics: list[str]  # those that have listeners
    listeners: int  # the name by which to call them


@dataclass(slots=True)
class Extracted:
    data: dict[str, list[Any]] | None = None  # None where it ran out of time
    urls: list[str] = field(default_factory=list)  # that the extractors queued
    tallies: dict[str, dict[str, int]] = field(default_factory=dict)
    failures: list[tuple[int, str, str]] = field(default_factory=list)  # position, error and traceback
