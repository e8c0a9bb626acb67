"""Serving a stored page with its hits marked, shut away from the service that it is served by."""

from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from typing import Literal, NamedTuple
from urllib.parse import unquote

from fastapi.responses import HTMLResponse
from turbohtml import Element

from webcrawler.parse.links import LinkResolver
from webcrawler.reports.search import matcher
from webcrawler.service.cache import cached_by_state
from webcrawler.service.embedding import embed_assets
from webcrawler.service.hits import Term, matchers_for
from webcrawler.service.refusals import NotFound
from webcrawler.store.contents import stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.responses import has_assets
from webcrawler.web.document import Document
from webcrawler.web.inert import as_document, inert_page, text_view
from webcrawler.web.marks import Place, keyword_finder, mark_elements, mark_text
from webcrawler.web.urls import is_web

#: The API's page has no script. The interface's has ours, and is either in its own look or as text.
Mode = Literal["bare", "page", "text"]

_SCRIPT = files(__package__).joinpath("viewer.js").read_text(encoding="utf-8")
_SCRIPT_HASH = b64encode(sha256(_SCRIPT.encode()).digest()).decode()
_ADDRESS_ATTRIBUTES = ("href", "src", "data-src", "poster", "data", "action", "xlink:href")


@dataclass(frozen=True)
class Sought:
    """What to mark in a page. The first of these that is given counts."""

    query: str = ""
    link: str = ""  # the URL that links or assets lead to, or an invalid href
    elements: tuple[str, ...] = ()  # CSS selectors
    terms: tuple[Term, ...] = ()


class View(NamedTuple):
    markup: str
    places: list[Place]
    policy: str

    def answer(self) -> HTMLResponse:
        headers = {"Content-Security-Policy": self.policy, "Referrer-Policy": "no-referrer"}
        return HTMLResponse(self.markup, headers=headers)


@cached_by_state(most=8)
def view_of(crawl: StoredCrawl, content_id: int, sought: Sought, mode: Mode) -> View:
    if not (page := stored_page(crawl.db, content_id)):
        raise NotFound("No text was stored for this page.")
    document = as_document(page.url, page.body, page.content_type)
    places = _mark(crawl, document, sought)
    is_offline = has_assets(crawl)
    if is_offline and mode != "text":
        embed_assets(crawl, document)
    script = "" if mode == "bare" else f"<script>{_SCRIPT}</script>"
    markup = (text_view if mode == "text" else inert_page)(document, script)
    return View(markup, places, _policy(mode, "data:" if is_offline else "http: https: data:"))


def _policy(mode: Mode, sources: str) -> str:
    """The sandbox gives the page its own origin, so what it asks of the service is another site's request."""
    sandbox = "sandbox allow-popups allow-popups-to-escape-sandbox"
    if mode != "bare":
        sandbox += f" allow-scripts; script-src 'sha256-{_SCRIPT_HASH}'"
    return (
        f"{sandbox}; default-src 'none'; form-action 'none'; frame-ancestors 'self'; "
        f"style-src {sources} 'unsafe-inline'; img-src {sources}; font-src {sources}; media-src {sources}"
    )


def _mark(crawl: StoredCrawl, document: Document, sought: Sought) -> list[Place]:
    root = document.tree.root
    assert root is not None
    if sought.query:
        return mark_text(root, matcher(crawl, sought.query))
    if sought.link:
        return mark_elements(root, _leading_to(sought.link, document, crawl))
    if sought.elements:
        return mark_elements(root, [each for css in sought.elements for each in _selected(root, css)])
    return mark_text(root, keyword_finder(matchers_for(sought.terms)))


def _selected(root: Element, css: str) -> list[Element]:
    with suppress(ValueError):  # it came with a request, and may be anything
        return root.select(css)
    return []


def _leading_to(target: str, document: Document, crawl: StoredCrawl) -> list[Element]:
    """A target with a fragment is matched with it, and one without by links to any part of its page."""
    resolver = LinkResolver(crawl.options["ignore_params"])
    page, _, fragment = target.partition("#")

    def is_target(href: str) -> bool:
        if href.strip() == target.strip():
            return True
        url = document.resolve(href) if is_web(target) else None
        link = url and resolver.link(url)
        is_page = link and link.identity == page
        return bool(url and is_page and unquote(fragment) in ("", unquote(url.partition("#")[2])))

    def hrefs_of(element: Element) -> list[str]:
        candidates = (element.attr("srcset") or "").split(",")
        hrefs = [
            *map(element.attr, _ADDRESS_ATTRIBUTES),
            *(each.split()[0] for each in candidates if each.strip()),
        ]
        return [href for href in hrefs if href]

    return [element for element in document.tree.select("*") if any(map(is_target, hrefs_of(element)))]
