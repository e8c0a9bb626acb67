"""A page's tree as its markup is written, which is the tree that Scrapy's selectors see.

A browser's tree has more in it, and elsewhere: a `tbody` in every table, a paragraph for a stray `</p>`, and
the rest of the head in the body after a `noscript` with an image. Few pages need any of that undone.
"""

from turbohtml import DocumentFragment, Element, parse_fragment

from webcrawler.web.document import Document, parse


def written_tree(document: Document, *, keep_tree: bool, lower_svg_names: bool) -> Element:
    """The `html` element. `document` must have positions. Its own tree may be changed, unless `keep_tree`.

    A browser spells some names in SVG with capitals, as in `viewBox`. `lower_svg_names` undoes that too.
    """
    root = document.tree.root
    assert root is not None
    implied, svgs = _implied_elements(root), _svg_elements(root) if lower_svg_names else []
    if document.has_templates or _noscript_ended_head(root) or (keep_tree and (implied or svgs)):
        root = _parsed_again(document)
        implied, svgs = _implied_elements(root), _svg_elements(root) if lower_svg_names else []
    for element in implied:
        element.unwrap()
    if implied:
        root.normalize()  # the text on the two sides of a paragraph is now one text
    for element in svgs:
        _lower_names(element)
    return root


def _implied_elements(root: Element) -> list[Element]:
    """Those that have no start tag in the source."""
    return [each for each in root.iter_elements(("colgroup", "p", "tbody", "tr")) if each.source_line is None]


def _svg_elements(root: Element) -> list[Element]:
    return root.select("svg, svg *")


def _noscript_ended_head(root: Element) -> bool:
    body = root.xpath_one("head/*[last()][self::noscript]/../../body")
    return isinstance(body, Element) and body.source_line is None


def _parsed_again(document: Document) -> Element:
    """With all that each `noscript` and `template` holds as its children."""
    # With scripting on, what a noscript holds is text, and so stays inside it.
    root = parse(*document.source, scripting=True, positions=True).root
    assert root is not None
    for noscript in root.select("noscript"):
        _refill(noscript, parse_fragment(noscript.text, "div"))
    for template in root.select("template"):
        for fragment in [child for child in template if isinstance(child, DocumentFragment)]:
            _refill(template, fragment)
    return root


def _refill(element: Element, source: Element | DocumentFragment) -> None:
    content = list(source)
    element.clear()
    element.extend(content)


def _lower_names(element: Element) -> None:
    element.tag = element.tag.lower()
    attributes = {name.lower(): element.attr(name) for name in element.attrs}
    element.attrs.clear()
    element.attrs.update(attributes)
