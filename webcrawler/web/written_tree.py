"""A page's tree as its markup is written, which is the tree that Scrapy's selectors see.

A browser's tree has more in it, and elsewhere: a `tbody` in every table, a paragraph for a stray `</p>`, and
the rest of the head in the body after a `noscript` with an image. Few pages need any of that undone.
"""

from turbohtml import DocumentFragment, Element, parse_fragment

from webcrawler.web.document import Document, parse

_MAY_BE_IMPLIED = "tbody, colgroup, p:empty"


def written_tree(document: Document, *, lower_svg_names: bool = False) -> Element:
    """The `html` element. `document` must have positions, and is left as it is.

    A browser spells some names in SVG with capitals, as in `viewBox`. `lower_svg_names` undoes that too.
    """
    root = document.tree.root
    assert root is not None
    lower_svg_names = lower_svg_names and root.select_one("svg") is not None
    if not (
        document.has_templates
        or lower_svg_names
        or any(map(_is_implied, root.select(f"{_MAY_BE_IMPLIED}, tbody > tr:first-child")))
        or _noscript_ended_head(root)
    ):
        return root

    # With scripting on, what a noscript holds is text, and so stays inside it.
    root = parse(*document.source, scripting=True, positions=True).root
    assert root is not None
    for noscript in root.select("noscript"):
        content = parse_fragment(noscript.text, "div")
        noscript.clear()
        noscript.extend(list(content))
    for template in root.select("template"):
        _hold_content_directly(template)
    for element in filter(_is_implied, root.select(f"{_MAY_BE_IMPLIED}, tr")):
        element.unwrap()
    root.normalize()
    if lower_svg_names:
        for element in root.select("svg, svg *"):
            _lower_names(element)
    return root


def _is_implied(element: Element) -> bool:
    return element.source_line is None


def _noscript_ended_head(root: Element) -> bool:
    body = root.xpath_one("head/*[last()][self::noscript]/../../body")
    return isinstance(body, Element) and _is_implied(body)


def _hold_content_directly(template: Element) -> None:
    """A browser keeps a template's content in a fragment, where it is no child of the template."""
    for fragment in [child for child in template if isinstance(child, DocumentFragment)]:
        content = list(fragment)
        template.clear()
        template.extend(content)


def _lower_names(element: Element) -> None:
    element.tag = element.tag.lower()
    attributes = {name.lower(): element.attr(name) for name in element.attrs}
    element.attrs.clear()
    element.attrs.update(attributes)
