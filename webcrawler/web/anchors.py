"""Where a URL's fragment leads in a page (WHATWG HTML, "scrolling to a fragment")."""

from collections.abc import Callable
from urllib.parse import unquote

import can_ada
from turbohtml import Element, Node

from webcrawler.web.document import Document

_ANY_PAGE = can_ada.parse("http://host/")
_CONTROLS = "[onclick], [role=button i], [role=tab i], [data-toggle], [data-bs-toggle], [aria-controls]"


def ids_under(node: Node) -> list[str]:
    return [element.attr("id") or "" for element in node.select("[id]")]


def anchor_names(document: Document) -> list[str]:
    named = document.tree.select("a[name]")  # from an index, without a walk
    return ids_under(document.tree) + [link.attr("name") or "" for link in named]


def missing_anchor(fragment: str, has_anchor: Callable[[str], bool]) -> str | None:
    """The anchor that `fragment`, as an href writes it, asks for in vain; None where the link works."""
    if has_anchor(fragment):
        return None
    name = (_ANY_PAGE + f"#{fragment}").hash[1:].partition(":~:")[0]  # the rest is text to highlight
    decoded = unquote(name)
    is_for_a_script = decoded.startswith(("/", "!")) or "=" in decoded
    if decoded.lower() in ("", "top") or is_for_a_script or has_anchor(name) or has_anchor(decoded):
        return None
    return name


def names_an_anchor(fragment: str) -> bool:
    """Whether a page could lack what `fragment` asks for."""
    return missing_anchor(fragment, lambda _: False) is not None


def is_control(link: Element) -> bool:
    """Whether a link is a script's button, whose fragment is only there to give it an href."""
    return link.matches(_CONTROLS)
