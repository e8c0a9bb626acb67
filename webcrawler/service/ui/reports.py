"""The screens that ask a stored crawl what the commands ask it: overview, search, audit and changes."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports.audit import CHECKS
from webcrawler.reports.audit.summary import caveats, verdict
from webcrawler.reports.search import Hit, search
from webcrawler.service.slow_reports import CHANGE_HEADINGS, audit_of, changes_of, prepare_search
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown, labels_of

router = APIRouter(prefix="/ui")

_RESULTS_AT_ONCE = 20


@router.get("/overview")
def overview(crawl: Shown) -> HTMLResponse:
    stored = crawl.stored
    return render("overview.html", crawl=crawl, skips=stored.skip_counts(), failures=stored.failure_counts())


@router.get("/search")
def search_pages(crawl: Shown, q: str = "", at: Position = 0) -> HTMLResponse:
    at -= at % _RESULTS_AT_ONCE
    if q:
        prepare_search(crawl.stored)
    found = search(crawl.stored, q, _RESULTS_AT_ONCE, at)
    return render(
        "search.html",
        crawl=crawl,
        query=q,
        results=[(hit, _matched_words(hit)) for hit in found.hits],
        part=Part(range(found.total), at, _RESULTS_AT_ONCE),
    )


def _matched_words(hit: Hit) -> list[str]:
    """The query as this page spells it, which is what to mark there."""
    return sorted({text.lower() for text, is_match in (*hit.title_parts, *hit.snippet) if is_match})


@router.get("/audit")
def audit_site(crawl: Shown, kind: str | None = None, at: Position = 0) -> HTMLResponse:
    found = audit_of(crawl.stored)
    by_kind = found.by_kind()
    kind = kind if kind in by_kind else next(iter(by_kind), None)
    return render(
        "audit.html",
        crawl=crawl,
        labels=labels_of(crawl.stored),
        verdict=verdict(found),
        caveats=list(caveats(crawl.stored, found)),
        meanings=CHECKS,
        by_kind=by_kind,
        kind=kind,
        findings=Part(by_kind[kind] if kind else [], at),
    )


@router.get("/changes")
def changes(crawl: Shown, kind: str = "", at: Position = 0) -> HTMLResponse:
    if not (previous := crawl.stored.previous()):
        return render("changes.html", crawl=crawl, diff=None)
    found = changes_of(crawl.stored)
    by_kind = found.by_kind
    kind = kind if kind in by_kind else next(iter(by_kind), "")
    return render(
        "changes.html",
        crawl=crawl,
        labels=labels_of(crawl.stored),
        diff=found,
        previous=previous,
        headings=CHANGE_HEADINGS,
        kind=kind,
        entries=Part(by_kind.get(kind, []), at),
    )
