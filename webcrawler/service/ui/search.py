"""Searching a crawl's pages, as `webcrawler search` does."""

from itertools import takewhile

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports.search import Hit, search
from webcrawler.reports.selection import PageFilter
from webcrawler.service.slow_reports import prepare_search
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown
from webcrawler.web.marks import Place

router = APIRouter(prefix="/ui")

_RESULTS_AT_ONCE = 20


@router.get("/search")
def search_pages(crawl: Shown, q: str = "", every: bool = False, at: Position = 0) -> HTMLResponse:
    at -= at % _RESULTS_AT_ONCE
    if q:
        prepare_search(crawl.stored)
    found = search(crawl.stored, q, _RESULTS_AT_ONCE, at, pages=PageFilter(all_pages=every))
    return render(
        "search.html",
        crawl=crawl,
        query=q,
        every=every or None,
        left_out=found.left_out,
        results=[(hit, _place_of(hit)) for hit in found.hits],
        part=Part(range(found.total), at, _RESULTS_AT_ONCE),
    )


def _place_of(hit: Hit) -> Place:
    """Of the snippet's first match, which is where the page opens."""
    lead = sum(len(part.text) for part in takewhile(lambda part: not part.is_match, hit.snippet))
    return Place.at("".join(part.text for part in hit.snippet), lead)
