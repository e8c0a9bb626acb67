"""Telling a page's own part from what its markup calls navigation, banner, sidebar or footer."""

from functools import cached_property

from turbohtml import Element

from webcrawler.web.content.classes import Classes, Role, has_role
from webcrawler.web.content.elements import holds, is_mostly_links, link_size, size, text_of, within_reach
from webcrawler.web.content.shown import is_hidden

_ROLES = {
    "navigation": "nav",
    "search": "nav",
    "menu": "nav",
    "menubar": "nav",
    "toolbar": "nav",
    "banner": "header",
    "contentinfo": "footer",
    "complementary": "aside",
}
_LANDMARKS = frozenset(_ROLES.values())
_PAGER_LINK = "a:is([rel~=prev i], [rel~=next i], [accesskey=p i], [accesskey=n i])"
_MOST_MAINS = 100
_SMALL = 200  # bytes of text


def marked_main(body: Element) -> Element | None:
    """The element that the page itself calls its main content."""
    marked = [each for each in body.select("main, [role=main]") if not is_hidden(each)][:_MOST_MAINS]
    marked = [each for each in marked if any(each.stripped_strings) or each.find("img")]
    if not marked:
        return None
    # An inner one is the more exact. Several side by side are all meant.
    inner = [each for each in marked if not any(other != each and holds(each, other) for other in marked)]
    if len(marked) > 1 and len(inner) == 1 and 2 * size(inner[0]) < size(marked[0]):
        return marked[0]
    main = inner[0]
    while not holds(main, inner[-1]) and isinstance(main.parent, Element):
        main = main.parent
    return main


def headline(root: Element, title: str | None) -> Element | None:
    """The `h1` that names this page. One that is a link to another, as a logo is, does not."""
    said = (title or "").casefold()
    named = [
        heading
        for heading in root.iter_elements("h1")
        if (words := text_of(heading).casefold()) and words in said and heading.closest("a, nav") is None
    ]
    return max((each for each in named if not link_size(each)), key=size, default=None)


def drop_surroundings(root: Element, classes: Classes, *, is_main: bool) -> None:
    """`is_main` says that `root` is what the page marks as its main content."""
    page = _Page(root)
    for element in within_reach(root.select("nav, header, footer, aside, [role]")):
        kind = _ROLES.get(element.attr("role") or "", element.tag)
        if kind in _LANDMARKS and _surrounds(element, kind, is_main):
            page.drop(element)
    for element in filter(page.is_navigation, classes.select(root, Role.NAVIGATION)):
        page.drop(element)
    for element in classes.select(root, Role.NOTICE):
        page.drop(element)


def _surrounds(element: Element, kind: str, is_main: bool) -> bool:
    if kind == "nav":
        return True
    if has_role(element, Role.ADMONITION) or element.matches("[role=note], [role^=doc-], [class*=footnote]"):
        return False
    if is_main or element.closest("article, section, blockquote, figure"):
        return kind != "header" and is_mostly_links(element)
    return True


class _Page:
    """A page from which parts are dropped, and what is left of it."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._known_size: int | None = None

    @property
    def _size(self) -> int:
        if self._known_size is None:
            self._known_size = size(self._root)
        return self._known_size

    @cached_property
    def _headings(self) -> set[Element]:
        return set(self._root.iter_elements("h1"))

    def is_navigation(self, element: Element) -> bool:
        """For an element whose class says so."""
        if not element.find("a") or element.closest("pre, code, p"):
            return False
        if not is_mostly_links(element):  # a pager may also name the page and its chapter
            return element.select_one(_PAGER_LINK) is not None and size(element) <= 2 * _SMALL
        if element.tag == "table" and element.select_one("th + th"):  # links sorted into columns are data
            return False
        is_contents_page = "toc" in (element.attr("class") or "") and 4 * size(element) > 3 * self._size
        return not is_contents_page

    def drop(self, element: Element) -> None:
        """Unless it is the page: a missing end tag, or a loose name, can take in all of that."""
        if not holds(self._root, element):  # it went with another
            return
        own, heading = size(element), element.find("h1")
        is_menu = is_mostly_links(element) and (element.tag == "nav" or not heading)
        if own > _SMALL and not is_menu and 2 * own > self._size:
            return
        if heading and self._headings == {heading} and not link_size(heading):
            element.insert_before(heading.extract())
        elif heading:
            self._headings.difference_update(element.iter_elements("h1"))
        element.extract()
        if self._known_size is not None:
            self._known_size -= own
