"""The table of all pages: sorted, filtered and downloaded."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import HTMLResponse

from webcrawler.reports.csv_table import csv_table
from webcrawler.reports.exports.format import CSV
from webcrawler.service.cache import cached_by_state
from webcrawler.service.ui.downloads import attachment
from webcrawler.service.ui.page_lists import inlinks_of, links_of, pages_of
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import readable, render
from webcrawler.service.ui.shown import Shown
from webcrawler.store.browsing import PageRow
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.keywords import fold

router = APIRouter(prefix="/ui")

Column = Literal["url", "status", "title", "depth", "inlinks", "outlinks", "size", "seconds"]
Subset = Literal["all", "ok", "redirects", "failed", "noindex", "documents"]

_SUBSETS: dict[Subset, tuple[str, Callable[[PageRow], object]]] = {
    "all": ("All", lambda row: True),
    "ok": ("Working", lambda row: not (row.failed or row.redirect)),
    "redirects": ("Redirects", attrgetter("redirect")),
    "failed": ("Failed", attrgetter("failed")),
    "noindex": ("Hidden from search engines", attrgetter("noindex")),
    "documents": ("Not HTML", lambda row: row.content_type and "html" not in row.content_type),
}
_STORED_COLUMNS = ("url", "status", "error", "title", "depth", "content_type", "size", "seconds", "redirect")


@dataclass(frozen=True)
class Choice:
    """Which pages are wanted, and in which order."""

    q: str = ""
    show: Subset = "all"
    sort: Column = "depth"
    down: bool = False


Chosen = Annotated[Choice, Depends()]


@router.get("/pages")
def table(crawl: Shown, choice: Chosen, at: Position = 0) -> HTMLResponse:
    stored = crawl.stored
    return render(
        "pages.html",
        crawl=crawl,
        choice=choice,
        subsets=[(name, _SUBSETS[name][0], count) for name, count in _subset_sizes(stored).items()],
        rows=Part(_chosen(stored, choice), at, size=100),
        inlinks=inlinks_of(stored),
        links=links_of(stored),
    )


@router.get("/pages.csv")
def download(crawl: Shown, choice: Chosen) -> Response:
    inlinks, links = inlinks_of(crawl.stored), links_of(crawl.stored)
    stored_cells = attrgetter(*_STORED_COLUMNS)
    rows = (
        (*stored_cells(row), bool(row.noindex), inlinks[row.url_id], len(links[row.url_id]))
        for row in _chosen(crawl.stored, choice)
    )
    return attachment(
        "pages.csv", CSV, csv_table((*_STORED_COLUMNS, "noindex", "links_in", "links_out"), rows)
    )


@cached_by_state(most=8)
def _chosen(crawl: StoredCrawl, choice: Choice) -> list[PageRow]:
    rows = list(pages_of(crawl).values())
    if words := fold(readable(choice.q)).split():
        matches = list(zip(rows, _searched_texts(crawl), strict=True))
        for word in words:
            matches = [(row, text) for row, text in matches if word in text]
        rows = [row for row, _ in matches]
    rows = list(filter(_SUBSETS[choice.show][1], rows))
    value_of = _sort_value(crawl, choice.sort)
    filled = sorted((row for row in rows if value_of(row) is not None), key=value_of, reverse=choice.down)
    return filled + [row for row in rows if value_of(row) is None]


def _sort_value(crawl: StoredCrawl, column: Column) -> Callable[[PageRow], Any]:
    if column == "inlinks":
        inlinks = inlinks_of(crawl)
        return lambda row: inlinks[row.url_id]
    if column == "outlinks":
        links = links_of(crawl)
        return lambda row: len(links[row.url_id])
    return (lambda row: row.title and row.title.casefold()) if column == "title" else attrgetter(column)


@cached_by_state(most=3)
def _searched_texts(crawl: StoredCrawl) -> list[str]:
    """For each page, what the filter's words are looked for in."""
    return [
        fold(f"{readable(row.url)} {row.title or ''} {row.error or ''}") for row in pages_of(crawl).values()
    ]


@cached_by_state(most=16)
def _subset_sizes(crawl: StoredCrawl) -> Counter[Subset]:
    rows = pages_of(crawl).values()
    return Counter({name: len(list(filter(belongs, rows))) for name, (_, belongs) in _SUBSETS.items()})
