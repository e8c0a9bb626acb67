"""The reports that read every stored page: run apart from the service, and kept until the crawl changes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from webcrawler.reports.audit import Audit, audit_all
from webcrawler.reports.content import learn_template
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
    """What `ask`, a module's own function, makes of the crawl. Raises CrawlError."""
    return call_in_worker(partial(_ask, ask, crawl.folder, crawl.id))


def _ask(ask: Callable[[StoredCrawl], Answer], folder: Path, crawl_id: int) -> Answer:
    with open_crawl(folder) as newest:
        return ask(StoredCrawl(newest.db, folder, crawl_id))


@cached_by_state(most=4)
def audit_of(crawl: StoredCrawl) -> Audit:
    return ask_apart(audit_all, crawl)


@cached_by_state(most=4)
def changes_of(crawl: StoredCrawl, since_id: int, since: str) -> Changes:
    """What changed since the crawl with that id and start time. An id alone may be used again."""
    return ask_apart(partial(_changes, since_id), crawl)


def _changes(since_id: int, crawl: StoredCrawl) -> Changes:
    found = diff(crawl, StoredCrawl(crawl.db, crawl.folder, since_id))
    by_kind = {kind: list(getattr(found, kind)) for kind in CHANGE_HEADINGS}
    by_kind = {kind: entries for kind, entries in by_kind.items() if entries}
    return Changes(by_kind, found.unreached_now, found.unreached_before)


template_of = cached_by_state(most=8)(learn_template)


@cached_by_state(most=256)
def prepare_search(crawl: StoredCrawl) -> None:
    ask_apart(_index, crawl)


def _index(crawl: StoredCrawl) -> None:
    """Any search brings the index up to date."""
    search(crawl, "index", limit=0)
