"""Small questions about elements, and small changes to them."""

from collections.abc import Iterable
from itertools import islice

from turbohtml import Axis, Element, Node, Text

from webcrawler.web.text import BLOCK_TAGS

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_DEEPEST = 64


def text_of(node: Node) -> str:
    """Its text, with each run of white space as one space."""
    return " ".join(node.text.split())


def size(node: Node) -> int:
    """How much text it holds. Bytes, since scripts with longer codes also say more in a character."""
    return len("".join(node.text.split()).encode(errors="replace"))


def link_size(element: Element) -> int:
    return sum(size(link) for link in element.iter_elements("a", include_self=True) if link.attr("href"))


def is_mostly_links(element: Element) -> bool:
    return 2 * link_size(element) >= size(element)


def is_block(element: Element) -> bool:
    """A custom element counts as one: most stand for a whole part of a page."""
    return element.tag in BLOCK_TAGS or "-" in element.tag


def children_of(element: Element) -> list[Element]:
    return element.find_all(axis=Axis.CHILDREN)


def neighbour(element: Element, *, after: bool = False) -> Element | None:
    """The element straight before or after it, with no text between."""
    for sibling in element.next_siblings if after else element.previous_siblings:
        if isinstance(sibling, Element):
            return sibling
        if isinstance(sibling, Text) and sibling.data.strip():
            break
    return None


def is_in_sentence(element: Element) -> bool:
    """Whether there is text straight before or after it."""
    sides = element.previous_sibling, element.next_sibling
    return any(isinstance(side, Text) and side.data.strip() for side in sides)


def holds(outer: Element, inner: Node) -> bool:
    return outer == inner or outer in inner.ancestors


def label(text: str) -> Element:
    """A line in bold, which names what follows it."""
    return Element("p", None, [Element("strong", None, [Text(text)])])


def innermost_first(root: Element, tags: Iterable[str]) -> list[Element]:
    """The order in which to replace elements: changing one then detaches none that is still to come."""
    return list(root.iter_elements(tags))[::-1]


def within_reach(elements: list[Element]) -> list[Element]:
    """Without those nested absurdly deep, as where end tags are missing: each would read all that follows."""
    if len(elements) <= _DEEPEST:
        return elements
    return [each for each in elements if next(islice(each.ancestors, _DEEPEST, None), None) is None]
