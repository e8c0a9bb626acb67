"""The links of main content, as Markdown needs them: absolute, harmless, and easy to find again."""

import re
from functools import lru_cache

from turbohtml import Element, Text

from webcrawler.web.content.elements import innermost_first
from webcrawler.web.document import Document

#: The HTML parser leaves no NUL in a tree, so it can mark places in the output.
MARK = "\0"

_NO_URL = f"{MARK}{MARK}"
_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_NEEDS_CARE = re.compile(r"[ <>\\|()]")
_BREAKS_A_URL = re.compile(r"[ <>\\|]")
_BALANCED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_MOST_KNOWN = 2000  # links of a folder


def mark_links(root: Element, document: Document) -> None:
    """Set each URL between marks. A link that runs a script, or leads nowhere, is only its text."""
    known = _known_in(document.base.href.partition("?")[0].partition("#")[0].rpartition("/")[0])
    if len(known) > _MOST_KNOWN:
        known.clear()
    has_dead_ends = False

    def marked(href: str) -> str:
        nonlocal has_dead_ends
        if url := known.get(href):
            return url
        if not (url := document.resolve(href)) or not url.startswith(_SCHEMES):
            has_dead_ends = True
            return _NO_URL
        url = f"{MARK}{link_target(url)}{MARK}"
        if href[:1] not in "#?" and href.isascii() and ":" not in href[:6]:  # the same from any page there
            known[href] = url
        return url

    root.strip_tags("code a").rewrite_links(marked)
    for link in root.select("a[title]"):  # a tooltip mostly repeats the link
        del link.attrs["title"]
    for element in innermost_first(root, ("a", "img")) if has_dead_ends else ():
        if (element.attr("href") or "").strip() == _NO_URL:
            element.unwrap()
        elif (element.attr("src") or "").strip() == _NO_URL:
            element.replace_with(Text(element.attr("alt") or ""))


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
