"""The links of main content, as Markdown needs them: absolute and harmless."""

import re
from functools import lru_cache

from turbohtml import Element, Text

from webcrawler.web.content.elements import innermost_first
from webcrawler.web.document import Document

_NOWHERE = "about:blank"
_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_NEEDS_CARE = re.compile(r"[ <>\\|()]")
_BREAKS_A_URL = re.compile(r"[ <>\\|]")
_BALANCED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_MOST_KNOWN = 2000  # links of a folder


def resolve_links(root: Element, document: Document) -> None:
    """A link that runs a script, or leads nowhere, is only its text."""
    known = _known_in(document.base.href.partition("?")[0].partition("#")[0].rpartition("/")[0])
    if len(known) > _MOST_KNOWN:
        known.clear()
    targets = _Targets(document, known)
    root.strip_tags("code a").rewrite_links(targets.__getitem__)
    for link in root.select("a:is([title], a + *)"):
        link.attrs.pop("title", None)  # a tooltip mostly repeats the link
        if isinstance(before := link.previous_sibling, Element) and before.tag == "a":
            link.insert_before(Text(" "))  # only a style sheet keeps the two apart
    for element in innermost_first(root, ("a", "img")) if targets.has_dead_ends else ():
        if (element.attr("href") or "").strip() == _NOWHERE:
            element.unwrap()
        elif (element.attr("src") or "").strip() == _NOWHERE:
            element.replace_with(Text(element.attr("alt") or ""))


class _Targets(dict[str, str]):
    """Where each href of one page leads. `known` has those that lead to the same from any page beside it."""

    def __init__(self, document: Document, known: dict[str, str]) -> None:
        self._resolve = document.resolve
        self._known = known
        self.has_dead_ends = False

    def __missing__(self, href: str) -> str:
        if not (url := self._known.get(href)):
            url = self._resolve(href)
            if not url or not url.startswith(_SCHEMES):
                self.has_dead_ends = True
                return _NOWHERE
            url = link_target(url)
            if href.lstrip()[:1] not in "#?" and href.isascii() and ":" not in href[:6]:
                self._known[href] = url
        self[href] = url
        return url


@lru_cache(maxsize=32)
def _known_in(folder: str) -> dict[str, str]:
    """The pages of a folder share most of their links, so each is resolved once."""
    return {}


def link_target(url: str) -> str:
    """`url` as it can stand between a link's brackets."""
    if not _NEEDS_CARE.search(url):
        return url
    url = _BREAKS_A_URL.sub(lambda found: f"%{ord(found[0]):02X}", url)
    return url if _BALANCED.fullmatch(url) else url.replace("(", "%28").replace(")", "%29")
