"""A stored page made safe to show: it keeps its look and its words, and can do nothing."""

from html import escape

import nh3
from turbohtml import Doctype, Element

from webcrawler.web import media, urls
from webcrawler.web.document import Document, has_rel
from webcrawler.web.marks import HIT_ATTRIBUTE, marked_lines
from webcrawler.web.text import decode_plain

# Their content is code, or is shown only where scripts or frames are missing.
_DROPPED = "script, noscript, iframe, noembed, noframes, title, desc, metadata, annotation"
_LOOK = """class id style lang dir hidden role title align valign width height border color bgcolor background
    text link vlink face size cellpadding cellspacing colspan rowspan span nowrap start reversed open"""
_CONTENT = """href rel media src srcset sizes alt poster controls name type value placeholder checked selected
    disabled multiple rows cols for label min max"""
_DRAWING = """viewBox preserveAspectRatio xmlns d points x y x1 x2 y1 y2 dx dy cx cy r rx ry transform fill
    fill-rule fill-opacity clip-path clip-rule mask opacity stroke stroke-width stroke-linecap stroke-linejoin
    stroke-dasharray offset stop-color gradientUnits font-size font-family text-anchor display"""
_TAGS = """address audio big button datalist dialog dir fieldset font form input label legend link main menu
    meter nobr optgroup option output picture progress search section select source style textarea tfoot video
    svg g defs symbol use path rect circle ellipse line polyline polygon text tspan clipPath mask stop
    linearGradient radialGradient foreignObject
    math semantics mrow mi mn mo ms mtext msub msup msubsup mfrac msqrt mroot mover munder mtable mtr mtd"""
_MARK_STYLE = f"""<style>
html {{ scroll-behavior: auto !important; }}
[{HIT_ATTRIBUTE}] {{
  background: #ffe066 !important; color: #1a1a1a !important; border-radius: 2px; scroll-margin: 35vh 20vw;
  pointer-events: auto !important;
}}
[{HIT_ATTRIBUTE}]:target {{ background: #ffb340 !important; outline: 2px solid #b4530a; }}
tspan[{HIT_ATTRIBUTE}] {{ stroke: #ffe066; stroke-width: .4em; paint-order: stroke; fill: #1a1a1a; }}
</style>"""
_TEXT_STYLE = """<style>
body { max-width: 46rem; margin: auto; padding: 1rem; font: 1rem/1.55 system-ui; overflow-wrap: anywhere; }
p { margin: 0.5em 0; } h1 { font-size: 1.5rem; } h2 { font-size: 1.25rem; } pre { white-space: pre-wrap; }
</style>"""


def as_document(url: str, body: bytes, content_type: str) -> Document:
    """A stored body as a page, also where it is plain text."""
    if media.media_type(content_type, body) not in media.HTML_TYPES:
        text = escape(decode_plain(body, content_type))
        body, content_type = f'<pre style="white-space: pre-wrap">{text}'.encode(), "text/html; charset=utf-8"
    return Document(url, body, content_type)


def inert_page(document: Document, own_markup: str = "") -> str:
    """A whole HTML document. `own_markup` goes ahead of all that is the page's. This changes `document`."""
    root = document.tree.root
    assert root is not None
    opening = _opening_of_head(document, own_markup)
    _strip(document)
    cleaner = _cleaner(root)
    head, content = root.find("head"), root.find("body") or Element("body")
    return f"""{_doctype(document)}{_opening_tag(root)}{opening}
{cleaner.clean(head.inner_html if head else "")}{_MARK_STYLE}</head>
{_opening_tag(content)}{cleaner.clean(content.inner_html)}</body></html>"""


def text_view(document: Document, own_markup: str = "") -> str:
    """A whole HTML document of the page's text and marks alone, in which nothing can hide a hit."""
    assert document.tree.root is not None
    lines = "\n".join(line.html for line in marked_lines(document.tree.root))
    opening = _opening_of_head(document, own_markup)
    return f'<!doctype html>{opening}{_TEXT_STYLE}{_MARK_STYLE}</head><body dir="auto">{lines}</body>'


def _opening_of_head(document: Document, own_markup: str) -> str:
    base = document.base.href if urls.is_web(document.base.href) else document.url
    return f"""<head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(document.title or document.url)}</title>
<base href="{escape(base)}" target="_blank">{own_markup}"""


def _strip(document: Document) -> None:
    """Do what the page's scripts would have done for its look, and drop what has no part in it."""
    root = document.tree
    for link, href in document.links():
        if (document.resolve(href) or "").startswith("data:"):  # fine in a picture, but here a whole page
            link.attrs.pop("href", None)
    root.remove(_DROPPED)
    for link in root.select("link"):
        is_in_use = not (has_rel(link, "alternate") or "disabled" in link.attrs)
        if not (has_rel(link, "stylesheet") and is_in_use and link.attr("type") in (None, "", "text/css")):
            link.extract()
    for named in root.select("img[name], form[name]"):  # it would stand in for a property of `document`
        del named.attrs["name"]
    for image in root.select("img[data-src]"):
        image.attrs["src"] = image.attr("data-src")
    for raw in root.select("xmp, plaintext, listing"):
        raw.tag = "pre"


def _cleaner(root: Element) -> nh3.Cleaner:
    # Custom elements do nothing without scripts, but style sheets lay the page out by their names.
    custom = {element.tag for element in root.select("*") if "-" in element.tag}
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS | set(_TAGS.split()) | custom - {"annotation-xml"},
        clean_content_tags={"script"},
        attributes={"*": set(f"{_LOOK} {_CONTENT} {_DRAWING}".split())},
        generic_attribute_prefixes={"data-", "aria-"},
        url_schemes={"http", "https", "mailto", "tel", "data"},
        link_rel=None,
    )


def _doctype(document: Document) -> str:
    """An old one, or none, has the browser lay the page out by other rules."""
    for node in document.tree.children:
        if isinstance(node, Doctype):
            ids = [f'"{escape(each)}"' for each in (node.public_id, node.system_id) if each]
            return f"<!doctype html PUBLIC {' '.join(ids)}>" if node.public_id else "<!doctype html>"
    return ""


def _opening_tag(element: Element) -> str:
    """nh3 cleans fragments, so `html` and `body` go through it as a `div`."""
    stand_in = Element("div", dict(element.attrs)).html
    cleaned = nh3.clean(stand_in, attributes={"*": set(_LOOK.split())}, generic_attribute_prefixes={"data-"})
    return f"<{element.tag}{cleaned.removeprefix('<div').removesuffix('</div>')}"
