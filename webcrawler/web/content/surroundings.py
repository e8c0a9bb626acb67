"""Telling a page's own part from what its markup calls navigation, banner, sidebar or footer."""

from turbohtml import Element

from webcrawler.web.content.classes import Classes, Role, has_role
from webcrawler.web.content.elements import holds, is_mostly_links, link_size, size, words_of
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
_MOST_MAINS = 100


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
        if (words := words_of(heading).casefold()) and words in said and heading.closest("a, nav") is None
    ]
    return max((each for each in named if not link_size(each)), key=size, default=None)


def drop_surroundings(root: Element, classes: Classes, *, is_main: bool) -> None:
    """`is_main` says that `root` is what the page marks as its main content."""
    for element in root.select("nav, header, footer, aside, [role]"):
        kind = _ROLES.get(element.attr("role") or "", element.tag)
        if kind in _LANDMARKS and _surrounds(element, kind, is_main):
            _drop_unless_it_is_the_page(element, root)
    for element in classes.select(root, Role.NAVIGATION):
        if _is_navigation(element, root):
            _drop_unless_it_is_the_page(element, root)
    for element in classes.select(root, Role.NOTICE):
        _drop_unless_it_is_the_page(element, root)


def _is_navigation(element: Element, root: Element) -> bool:
    """For an element whose class says so."""
    if not element.find("a") or not is_mostly_links(element) or element.closest("pre, code, p"):
        return False
    if element.tag == "table" and element.select_one("th + th"):  # links sorted into columns are data
        return False
    is_contents_page = "toc" in (element.attr("class") or "") and 4 * size(element) > 3 * size(root)
    return not is_contents_page


def _surrounds(element: Element, kind: str, is_main: bool) -> bool:
    if kind == "nav":
        return True
    if has_role(element, Role.ADMONITION) or element.matches("[role=note], [role^=doc-], [class*=footnote]"):
        return False
    if is_main or element.closest("article, section, blockquote, figure"):
        return kind != "header" and is_mostly_links(element)
    return True


def _drop_unless_it_is_the_page(element: Element, root: Element) -> None:
    """An end tag that is missing, or a loose name such as `sidebar-layout`, can take in the whole page."""
    heading = element.find("h1")
    if element.tag != "nav" or not is_mostly_links(element):
        own = size(element)
        if own > 200 and (heading or not is_mostly_links(element)) and 2 * own > size(root):
            return
    if heading and not link_size(heading) and len(root.find_all("h1", limit=2)) == 1:
        element.insert_before(heading.extract())
    element.extract()
