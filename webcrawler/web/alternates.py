"""The other addresses that a page gives for itself: canonical ones, and those in other languages."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from turbohtml import Element

from webcrawler.web import urls
from webcrawler.web.directives import header_links
from webcrawler.web.document import Document, has_rel


class Alternate(NamedTuple):
    href: str  # as written
    language: str | None  # None for a canonical link
    element: Element | None = None


def alternates(document: Document) -> Iterator[Alternate]:
    """Search engines heed them only in the head."""
    head = document.tree.find("head")
    for link in head.iter_elements(("link",)) if head else ():
        if (href := link.attr("href")) is None:
            continue
        if has_rel(link, "canonical"):
            yield Alternate(href, None, link)
        elif (language := link.attr("hreflang")) is not None and has_rel(link, "alternate"):
            yield Alternate(href, language.strip(), link)


def alternates_in_link_header(values: Iterable[str]) -> Iterator[Alternate]:
    for href, params in header_links(values):
        rels = params.get("rel", "").lower().split()
        if "canonical" in rels:
            yield Alternate(href, None)
        elif "alternate" in rels and "hreflang" in params:
            yield Alternate(href, params["hreflang"])


def alternate_urls(found: Iterable[Alternate], resolve: Callable[[str], str | None]) -> list[str]:
    """Those that are http(s)."""
    return [url for each in found if (url := resolve(each.href)) and urls.is_web(url)]
