"""Getting fields out of a stored crawl's pages."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from webcrawler.errors import CrawlError
from webcrawler.options.fields import parse_fields
from webcrawler.reports.data_table import Table, table_of_fields
from webcrawler.reports.graph import Graph
from webcrawler.reports.selection import PageFilter
from webcrawler.store.contents import StoredPage
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import media
from webcrawler.web.document import Document
from webcrawler.web.selectors import FieldSelectors, Values
from webcrawler.wording import counted, listed
from webcrawler.workers.rereading import reread

T = TypeVar("T")
Note = Callable[[str], None]


def read_pages(
    crawl: StoredCrawl, read: Callable[[StoredPage], T | None], wanted: PageFilter, note: Note
) -> Iterator[tuple[str, T]]:
    """Each wanted page's URL, and what `read` makes of its stored body, unless that is None."""
    graph = Graph(crawl)
    pages = [page for page in graph if wanted.allows(graph.url(page))]
    if not pages:
        note(f"The patterns leave out all {counted(len(graph), 'page')} of the crawl.")
    for page, result in zip(pages, reread(crawl, map(graph.content_id, pages), read), strict=True):
        if result is not None:
            yield graph.url(page), result


def select(
    crawl: StoredCrawl, selectors: str | Mapping[str, str], each: str | None, wanted: PageFilter, note: Note
) -> Table:
    """A row for each element that `each` matches, or without it for each page where a field has a value.

    `selectors` is a mapping, its JSON or `@FILE`. A bad one raises CrawlError at once. `note` hears how it
    went once the last row has been taken.
    """
    try:
        fields = parse_fields(selectors)
        if not fields:
            raise ValueError("it names no field")
    except ValueError as error:
        raise CrawlError(f"Bad select: {error}.") from None
    try:
        compiled = FieldSelectors(fields, each)
    except ValueError as error:
        raise CrawlError(f"Bad each: {error}.") from None

    def found() -> Iterator[tuple[str, Values]]:
        page_count = row_count = 0
        unmatched = list(fields)
        for url, rows in read_pages(crawl, partial(_rows, compiled), wanted, note):
            page_count += 1
            for values in rows:
                if each or any(values.values()):
                    row_count += 1
                    unmatched = [field for field in unmatched if not values[field]]
                    yield url, values
        if page_count and each and not row_count:
            note(f"{each} matched no element.{_hint(each)}")
        elif page_count and unmatched:
            hint = _hint(" ".join(fields[field] for field in unmatched))
            note(f"Nothing matched the selector of {listed(unmatched, 10)}.{hint}")
        note(f"{counted(row_count, 'row')} from {counted(page_count, 'page')}.")

    return table_of_fields(list(fields), found())


def _rows(selectors: FieldSelectors, page: StoredPage) -> list[Values] | None:
    is_html = media.media_type(page.content_type, page.body) in media.HTML_TYPES
    return selectors.rows(Document(*page, positions=True)) if is_html else None


def _hint(selectors: str) -> str:
    return " A browser shows a tbody also where the page has none: try without." * ("tbody" in selectors)
