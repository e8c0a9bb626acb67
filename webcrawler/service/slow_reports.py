"""The reports that read every stored page: run apart from the service, and kept until the crawl changes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from webcrawler.reports.audit import Audit, audit
from webcrawler.reports.diff import diff
from webcrawler.reports.search import search
from webcrawler.service.cache import cached_by_state
from webcrawler.store.reader import StoredCrawl, open_crawl
from webcrawler.workers.blocking import call_in_worker

Answer = TypeVar("Answer")

CHANGE_HEADINGS = {
    "added": "Pages added",
    "removed": "Pages removed",
    "changed": "Text changed",
    "status_changed": "Status changed",
    "links_added": "Links added",
    "links_removed": "Links removed",
    "keywords_added": "Keywords added",
    "keywords_removed": "Keywords removed",
}


class Changes(NamedTuple):
    by_kind: dict[str, list[object]]  # only the kinds that have any
    unreached_now: int
    unreached_before: int


def ask_apart(ask: Callable[[StoredCrawl], Answer], crawl: StoredCrawl) -> Answer:
    """What `ask`, a module's own function, makes of the folder's newest crawl. Raises CrawlError."""
    return call_in_worker(partial(_ask, ask, crawl.folder))


def _ask(ask: Callable[[StoredCrawl], Answer], folder: Path) -> Answer:
    with open_crawl(folder) as crawl:
        return ask(crawl)


@cached_by_state(most=4)
def audit_of(crawl: StoredCrawl) -> Audit:
    return ask_apart(audit, crawl)


@cached_by_state(most=4)
def changes_of(crawl: StoredCrawl) -> Changes:
    return ask_apart(_changes, crawl)


def _changes(crawl: StoredCrawl) -> Changes:
    found = diff(crawl)
    by_kind = {kind: list(getattr(found, kind)) for kind in CHANGE_HEADINGS}
    by_kind = {kind: entries for kind, entries in by_kind.items() if entries}
    return Changes(by_kind, found.unreached_now, found.unreached_before)


@cached_by_state(most=256)
def prepare_search(crawl: StoredCrawl) -> None:
    ask_apart(_index, crawl)


def _index(crawl: StoredCrawl) -> None:
    """Any search brings the index up to date."""
    search(crawl, "index", limit=0)
