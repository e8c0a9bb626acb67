"""What changed between two of a folder's crawls, as `webcrawler diff` tells it."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports.baseline import baseline
from webcrawler.reports.text_changes import Line
from webcrawler.service.slow_reports import CHANGE_HEADINGS, changes_of
from webcrawler.service.ui.page import lines_changed
from webcrawler.service.ui.page_lists import page_at, pages_of
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown
from webcrawler.store.browsing import page_row

router = APIRouter(prefix="/ui")


@router.get("/changes")
def changes(crawl: Shown, since: str = "", kind: str = "", at: Position = 0) -> HTMLResponse:
    """`since` is the key of the crawl to compare with."""
    if since:
        earlier = crawl.other(since)
    elif usual := baseline(crawl.stored):
        earlier = next(each for each in crawl.history if each.stored.id == usual.id)
    else:
        return render("changes.html", crawl=crawl, earlier=None)
    found = changes_of(crawl.stored, earlier.stored.id, earlier.stored.started_at)
    kind = (
        kind
        if kind in found.by_kind
        else "changed"
        if "changed" in found.by_kind
        else next(iter(found.by_kind), "")
    )

    def lines_of(url: str) -> list[Line]:
        later = page_at(crawl.stored, url)
        before = page_row(earlier.stored, later.url_id)
        return lines_changed(crawl.stored, before, later) if before else []

    return render(
        "changes.html",
        crawl=crawl,
        earlier=earlier,
        pages=pages_of(crawl.stored),
        diff=found,
        headings=CHANGE_HEADINGS,
        kind=kind,
        entries=Part(found.by_kind.get(kind, []), at, size=20 if kind == "changed" else 50),
        lines_of=lines_of,
    )
