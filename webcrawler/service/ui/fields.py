"""Getting fields out of stored pages by selectors: a preview on one page, and a table of all."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from webcrawler.reports.exports.format import CSV
from webcrawler.service.library import Library
from webcrawler.service.refusals import BadRequest
from webcrawler.service.selecting import Selectors, fields_as_csv, fields_of_page
from webcrawler.service.state import Service
from webcrawler.service.ui.downloads import attachment
from webcrawler.service.ui.forms import Form, FormData
from webcrawler.service.ui.page_lists import pages_of
from webcrawler.service.ui.rendering import readable, render, short_url
from webcrawler.service.ui.shown import Shown, ShownCrawl, crawl_key, open_named
from webcrawler.service.ui.start_form import FIELDS, form_of, value_of
from webcrawler.web import urls

router = APIRouter(prefix="/ui")

_MOST_SUGGESTED = 200


@router.get("/fields")
def fields(crawl: Shown, select: str = "", each: str = "", url: str = "") -> HTMLResponse:
    select = select or form_of({"select": crawl.stored.options.get("select")}).get("select", "")
    readable_pages = [page.url for page in pages_of(crawl.stored).values() if page.body_id]
    values: dict[str, Any] = {"select": select, "each": each, "url": url, "preview": None, "problem": None}
    try:
        if select.strip():
            page = _page_named(crawl, url, readable_pages)
            values["preview"] = fields_of_page(crawl.stored, _selectors(select), each, page)
    except BadRequest as refusal:
        values["problem"] = refusal.detail
    suggested = [short_url(page, crawl.url) for page in readable_pages[:_MOST_SUGGESTED]]
    return render(
        "fields.html", 400 if values["problem"] else 200, crawl=crawl, suggested=suggested, **values
    )


@router.get("/fields.csv")
def download(crawl: Shown, select: str = "", each: str = "") -> Response:
    return attachment("fields.csv", CSV, [fields_as_csv(crawl.stored, _selectors(select), each)])


@router.post("/preview")
def preview(service: Service, form: Form) -> HTMLResponse:
    """The start form's selectors, tried on the page at its address as the newest crawl of it stored it."""
    if not (url := urls.parse_typed(form.get("preview_url") or form.get("url", ""))):
        raise BadRequest("Enter the site's address first.")
    page = urls.identity(url)
    if not (key := _newest_with(service.library, page)):
        raise BadRequest("No stored crawl has that page yet. Crawl the site with a small page limit first.")
    with open_named(service.library, key) as crawl:
        found = fields_of_page(crawl.stored, _selectors(form.get("select", "")), "", page)
        return render("preview.html", crawl=crawl, preview=found)


def _newest_with(library: Library, url: str) -> str | None:
    """The key of the newest crawl of that site that stored the page."""
    found = []
    for history in library.histories():
        crawls = (
            each for each in reversed(history) if urls.origin(each.options["start_url"]) == urls.origin(url)
        )
        if crawl := next((each for each in crawls if url in pages_of(each)), None):
            found.append((crawl.started_at, crawl_key(library.name_of(crawl.folder), crawl.started_at)))
    return max(found)[1] if found else None


def _selectors(text: str) -> Selectors:
    """Lines become a mapping, and JSON starts with a brace, so neither can name a file."""
    form = FormData()
    form["select"] = text
    return value_of(form, FIELDS["select"]) or {}


def _page_named(crawl: ShownCrawl, typed: str, pages: list[str]) -> str:
    spellings = readable(typed.strip() or crawl.url)
    named = (url for url in pages if spellings in (readable(url), short_url(url, crawl.url)))
    if not (page := next(named, None if typed.strip() or not pages else pages[0])):
        raise BadRequest("This crawl stored no such page. Choose one from the list, or paste its address.")
    return page
