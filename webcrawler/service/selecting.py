"""Running a user's selectors on stored pages. That is done in a worker, since a selector can be slow."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from webcrawler.errors import CrawlError
from webcrawler.reports.extracting import select
from webcrawler.reports.selection import PageFilter
from webcrawler.service.refusals import BadRequest
from webcrawler.service.slow_reports import ask_apart
from webcrawler.store.reader import StoredCrawl

Answer = TypeVar("Answer")
#: Each field's selector, or the JSON of that.
Selectors = Mapping[str, str] | str

_MOST_ROWS = 50


class Preview(NamedTuple):
    url: str
    columns: list[str]
    rows: list[list[Any]]
    notes: list[str]


def fields_of_page(crawl: StoredCrawl, selectors: Selectors, each: str, url: str) -> Preview:
    """Raises BadRequest for a bad selector."""
    return _ask(partial(_preview, selectors, each, url), crawl)


def fields_as_csv(crawl: StoredCrawl, selectors: Selectors, each: str) -> bytes:
    """Of all pages. Raises BadRequest for a bad selector."""
    return _ask(partial(_csv, selectors, each), crawl)


def _ask(question: Callable[[StoredCrawl], Answer], crawl: StoredCrawl) -> Answer:
    try:
        return ask_apart(question, crawl)
    except CrawlError as error:
        raise BadRequest(str(error)) from None


def _preview(selectors: Selectors, each: str, url: str, crawl: StoredCrawl) -> Preview:
    notes: list[str] = []
    just_this = PageFilter(match=[re.compile(rf"^{re.escape(url)}\Z")], all_pages=True)
    table = select(crawl, selectors, each or None, just_this, notes.append)
    return Preview(url, table.columns[1:], [row[1:] for row in table.rows][:_MOST_ROWS], notes)


def _csv(selectors: Selectors, each: str, crawl: StoredCrawl) -> bytes:
    return b"".join(select(crawl, selectors, each or None, PageFilter(), lambda note: None).as_csv())
