"""The files that a browser loads to show a page: images, scripts, styles and media."""

import re
from collections.abc import Iterator

from turbohtml import Element

from webcrawler.web import urls
from webcrawler.web.document import Document, has_rel

_ATTRIBUTES = {
    "audio": ("src",),
    "embed": ("src",),
    "image": ("href", "xlink:href"),
    "img": ("src", "srcset"),
    "input": ("src",),
    "link": ("href", "imagesrcset"),
    "object": ("data",),
    "script": ("src",),
    "source": ("src", "srcset"),
    "track": ("src",),
    "use": ("href", "xlink:href"),
    "video": ("src", "poster"),
}
_LOADING_RELS = ("stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload")
# A candidate's URL runs to white space, so it may hold commas. Those at its end part it from the next.
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+|(?:\([^)]*\)|[^,])*)", re.ASCII)
_PLACEHOLDER = re.compile(r"\{\{|\$\{")


def assets(document: Document) -> list[str]:
    """The distinct http(s) URLs, in page order."""
    written = dict.fromkeys(
        address
        for element in document.tree.iter_elements(tuple(_ATTRIBUTES))
        if _loads(element)
        for address in _addresses(element)
    )
    resolved = (document.resolve(address) for address in written if _names_a_file(address))
    return list(dict.fromkeys(url for url in resolved if url and urls.is_web(url)))


def _loads(element: Element) -> bool:
    if element.tag == "link":
        return any(has_rel(element, rel) for rel in _LOADING_RELS)
    return element.tag != "input" or (element.attr("type") or "").lower() == "image"


def _addresses(element: Element) -> Iterator[str]:
    for attribute in _ATTRIBUTES[element.tag]:
        if value := element.attr(attribute):
            yield from _CANDIDATE.findall(value) if attribute.endswith("srcset") else [value]


def _names_a_file(address: str) -> bool:
    """Not the page itself, nor a blank that a script fills in."""
    return bool(address.partition("#")[0].strip()) and not _PLACEHOLDER.search(address)


def is_cloudflare_link(url: str) -> bool:
    """Cloudflare puts these into pages, and its scripts rewrite them before anyone can click."""
    return url.split("/", 4)[3:4] == ["cdn-cgi"]
