"""One page's own screen: how it looked and answered, its links, its findings and its history."""

from typing import Any, Literal, NamedTuple

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports.text_changes import Line, changed_lines, changed_visible_lines
from webcrawler.service.slow_reports import audit_of, template_of
from webcrawler.service.ui.page_lists import inlinks_of, links_of, page_at, pages_of
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.reading import Marked, Pane
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown, ShownCrawl
from webcrawler.store import browsing
from webcrawler.store.browsing import PageRow
from webcrawler.store.contents import stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.heads import split_head
from webcrawler.web.marks import Place

router = APIRouter(prefix="/ui")

Tab = Literal["page", "details", "in", "out", "findings", "history"]


class Version(NamedTuple):
    """A page as some crawls in a row found it."""

    crawls: list[ShownCrawl]  # oldest first
    page: PageRow
    earlier: PageRow | None


@router.get("/page")
def page(
    crawl: Shown,
    url: str,
    marking: Marked,
    tab: Tab = "page",
    hit: int = 1,
    before: str = "",
    after: str = "",
    at: Position = 0,
) -> HTMLResponse:
    """`before` and `after` are the text around the hit to open at, as a search's snippet has it."""
    stored = crawl.stored
    row = page_at(stored, url)
    if tab == "page":
        pane = Pane.open(crawl, url, marking, Place(before, after) if after else hit)
        values: dict[str, Any] = {"pane": pane, "marking": marking.query}
    else:
        values = _TABS[tab](crawl, row, at)
    return render(
        f"page_{tab}.html",
        crawl=crawl,
        page=row,
        tab=tab,
        pages=pages_of(stored),
        links_in=inlinks_of(stored)[row.url_id],
        links_out=len(links_of(stored)[row.url_id]),
        **values,
    )


def lines_changed(crawl: StoredCrawl, earlier: PageRow, later: PageRow) -> list[Line]:
    old, new = (stored_page(crawl.db, row.content_id) for row in (earlier, later))
    if not (old and new) or earlier.body_id == later.body_id:
        return []
    return changed_lines(old, new, template_of(crawl)) or changed_visible_lines(old, new)


def _details(crawl: ShownCrawl, row: PageRow, at: int) -> dict[str, Any]:
    served = browsing.served_head(crawl.stored, row.content_id)
    head = served and split_head(served)
    return {
        "facts": crawl.stored.facts(row.url_id),
        "data": browsing.page_data(crawl.stored, row.url_id),
        "headers": [
            (name.decode(errors="replace"), value.decode(errors="replace"))
            for name, values in (head[0].fields.items() if head else ())
            for value in values
        ],
    }


def _links_in(crawl: ShownCrawl, row: PageRow, at: int) -> dict[str, Any]:
    links = links_of(crawl.stored)
    sources = [each for each in pages_of(crawl.stored).values() if row.url_id in links[each.url_id]]
    return {"sources": Part(sources, at)}


def _links_out(crawl: ShownCrawl, row: PageRow, at: int) -> dict[str, Any]:
    stored = crawl.stored
    part = Part([each for each in dict.fromkeys(stored.link_ids(row.content_id)) if each != row.url_id], at)
    return {
        "part": part,
        "targets": [(stored.url(each), browsing.unfetched(stored, each)) for each in part.items],
    }


def _findings(crawl: ShownCrawl, row: PageRow, at: int) -> dict[str, Any]:
    findings = audit_of(crawl.stored).findings
    own = [each for each in findings if row.url in each.pages or (each.url == row.url and not each.site_wide)]
    return {"findings": Part(own, at)}


def _history(crawl: ShownCrawl, row: PageRow, at: int) -> dict[str, Any]:
    versions: list[Version] = []
    for each in reversed(crawl.history):
        if found := browsing.page_row(each.stored, row.url_id):
            last = versions[-1].page if versions else None
            if last and (last.body_id, last.status, last.redirect) == (
                found.body_id,
                found.status,
                found.redirect,
            ):
                versions[-1].crawls.append(each)
            else:
                versions.append(Version([each], found, last))
    return {
        "versions": Part(versions[::-1], at, size=10),
        "lines_of": lambda version: lines_changed(crawl.stored, version.earlier, version.page),
    }


_TABS = {"details": _details, "in": _links_in, "out": _links_out, "findings": _findings, "history": _history}
