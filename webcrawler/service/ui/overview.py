"""A crawl at a glance, and the links that it did not follow."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports.early_end import why_it_ended_early
from webcrawler.service.ui.page_lists import pages_of
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown
from webcrawler.service.ui.start_form import in_form_words
from webcrawler.store.browsing import skipped_part
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import CUT_SHORT

router = APIRouter(prefix="/ui")


def left_out(crawl: StoredCrawl) -> list[tuple[str, int]]:
    """For each reason that keeps a crawl from being the whole site, how many URLs it left."""
    return [(reason, count) for reason, count in crawl.skip_counts() if reason in CUT_SHORT]


def early_end(crawl: StoredCrawl) -> list[str]:
    """Why a finished crawl has only a page or two, where it has."""
    return list(map(in_form_words, why_it_ended_early(crawl))) if crawl.finished_at else []


@router.get("/overview")
def overview(crawl: Shown) -> HTMLResponse:
    stored = crawl.stored
    return render(
        "overview.html",
        crawl=crawl,
        skips=stored.skip_counts(),
        dead_hosts=stored.dead_hosts(),
        early_end=early_end(stored),
        left=left_out(stored),
        failures=stored.failure_counts(),
    )


@router.get("/skipped")
def skipped(crawl: Shown, reason: str = "", at: Position = 0) -> HTMLResponse:
    counts = dict(crawl.stored.skip_counts())
    reason = reason if reason in counts else next(iter(counts), "")
    part = Part(range(counts.get(reason, 0)), at)
    return render(
        "skipped.html",
        crawl=crawl,
        pages=pages_of(crawl.stored),
        counts=counts,
        reason=reason,
        part=part,
        rows=skipped_part(crawl.stored, reason, part.start, len(part.items)),
    )
