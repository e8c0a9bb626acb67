"""An HTML page as a browser reads it: its tree, its head and its links."""

import re
from collections.abc import Iterable, Iterator
from typing import cast

import can_ada
import turbohtml
from turbohtml import Element, Namespace, XPath
from w3lib.encoding import resolve_encoding

from webcrawler.web import directives, media, streaming, urls

_HEAD_TAGS = ("base", "link", "meta", "title", "template")
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_LINK_TAGS = tuple(_LINK_ATTRIBUTES)
_HREFS = XPath("descendant::a/@href")
_UTF8_QUERIES = frozenset({None, "UTF-8", "UTF-16LE", "UTF-16BE", "replacement"})
# XML closes these with `/>`; the HTML parser would take the rest of the page as their content.
_SELF_CLOSED = re.compile(
    rb"<(?!(?:area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr)[\s/])"
    rb"""([a-zA-Z][\w:.-]*+)(\s(?:[^<>"'/]++|"[^<"]*+"|'[^<']*+'|/(?!>))*+)?/>"""
)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


def parse(
    body: bytes, content_type: str, *, scripting: bool = False, positions: bool = False
) -> turbohtml.Document:
    """The tree of an HTML body, in the encoding that a browser would choose."""
    media_type, charset = media.parse_content_type(content_type)
    if media_type == "application/xhtml+xml":
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
        declared = _XML_ENCODING.match(body)
        charset = charset or (declared[1].decode() if declared else "utf-8")
    try:
        # Shadow roots stay templates, which searches reach. Attached ones can also crash the parser.
        return turbohtml.parse(
            body,
            encoding=charset,
            detect_encoding=True,
            positions=positions,
            scripting=scripting,
            allow_declarative_shadow_roots=False,
        )
    except LookupError:  # a browser ignores a charset that it does not know
        return parse(body, "text/html", scripting=scripting, positions=positions)


class Document:
    """`content_type` is the Content-Type header. In `tree`, shadow roots are ordinary content.

    With `positions`, each element that has a tag in the source knows its line.
    """

    def __init__(self, url: str, body: bytes, content_type: str, *, positions: bool = False) -> None:
        self.tree = parse(body, content_type, positions=positions)
        self.url = url
        self.source = body, content_type
        #: Whether the source has `template` elements, which `tree` is rid of.
        self.has_templates = False
        self._links: list[tuple[Element, str]] | None = None
        self._head = self._head_elements()
        encoding = self.tree.encoding
        self.query_codec = None if encoding in _UTF8_QUERIES else resolve_encoding(encoding or "")
        self.base = can_ada.parse(url)
        declared = self._head["base"] and self._first("base", "href")
        if declared and (base := self.resolve(declared)) and not base.startswith(("data:", "javascript:")):
            self.base = can_ada.parse(base)

    def _head_elements(self) -> dict[str, list[Element]]:
        """Elements that belong in the head. A browser heeds them wherever sloppy markup put them."""
        found = {tag: self.tree.find_all(tag) for tag in _HEAD_TAGS}  # from an index, without a walk
        if not found["template"]:
            return found
        self.has_templates = True
        self.tree.strip_tags("template[shadowrootmode]")
        if segments := streaming.streamed_segments(self.tree):
            # Links keep the order in which they were sent, which is how the store lists them.
            self._links = [link for link in self.links() if not link[0].closest("template")]
            streaming.place_segments(self.tree, segments)
        self.tree.remove("template")
        return {tag: self.tree.find_all(tag) for tag in _HEAD_TAGS}

    def _first(self, tag: str, attribute: str) -> str | None:
        return next((value for e in self._head[tag] if (value := e.attr(attribute)) is not None), None)

    def mentions(self, word: bytes) -> bool:
        """Whether the markup may hold an ASCII word: a quick test that spares most pages a search."""
        return word in self.source[0] or (self.tree.encoding or "").startswith("UTF-16")

    def resolve(self, href: str) -> str | None:
        return urls.resolve(href, self.base, self.query_codec)

    @property
    def title(self) -> str | None:
        titles = (element for element in self._head["title"] if element.namespace is Namespace.HTML)
        return next((" ".join(title.text.split()) or None for title in titles), None)

    @property
    def named_metas(self) -> list[tuple[str, str]]:
        """Each `<meta name content>`, with the name in lower case."""
        return [
            (name.strip().lower(), element.attr("content") or "")
            for element in self._head["meta"]
            if (name := element.attr("name"))
        ]

    @property
    def refreshes(self) -> list[str]:
        """The content of each meta refresh outside `noscript`."""
        metas = list(filter(_is_refresh, self._head["meta"]))
        if metas and self.tree.find("noscript"):
            metas = list(filter(_is_refresh, self._scripted("meta")))
        return [element.attr("content") or "" for element in metas]

    def _scripted(self, tag: str) -> Iterator[Element]:
        """The elements as a browser with scripts has them.

        In `tree`, the first image or word in a `noscript` ends that and the head, and lets the rest out.
        """
        return parse(*self.source, scripting=True).remove("template").iter_elements(tag)

    @property
    def canonical(self) -> str | None:
        """The canonical link's href, as written. One in the body, where visitors may write, is none."""
        link = next((link for link in self._head["link"] if has_rel(link, "canonical")), None)
        if link and not link.closest("head") and self.tree.find("noscript"):
            link = next((each for each in self._scripted("link") if has_rel(each, "canonical")), None)
        return link.attr("href") if link and link.closest("head") else None

    @property
    def related_pages(self) -> list[str]:
        """The hrefs of the next and previous pages and the translations that `<link>` elements name."""
        return [
            href
            for link in self._head["link"]
            if directives.names_a_page(link.attr("rel") or "", link.attr("hreflang"), link.attr("type"))
            and (href := link.attr("href"))
        ]

    def nofollow_hrefs(self) -> list[str]:
        """Those of the `links` that say `rel=nofollow`."""
        marked = self.tree.select("a[rel*=nofollow i]") + self.tree.select("area[rel*=nofollow i]")
        links = _with_hrefs(marked) if self._links is None else self._links
        return [href for element, href in links if has_rel(element, "nofollow")]

    def pictures(self) -> list[str]:
        """Each image's address, as written. One that loads lazily keeps it in `data-src`."""
        images = self.tree.find_all("img")
        return [source for image in images if (source := image.attr("data-src") or image.attr("src"))]

    def hrefs(self) -> list[str]:
        """Those of `links` alone, which for most pages is twice as quick."""
        if self._has_plain_links():
            return cast("list[str]", _HREFS(self.tree))
        return [href for _, href in self.links()]

    def links(self) -> list[tuple[Element, str]]:
        """Each link's element and href as written, in page order."""
        if self._has_plain_links():
            return list(zip(self.tree.select("a[href]"), cast("list[str]", _HREFS(self.tree)), strict=True))
        return _with_hrefs(self.tree.iter_elements(_LINK_TAGS)) if self._links is None else self._links

    def _has_plain_links(self) -> bool:
        """Whether each is an `a` with an `href`, so that the library can find them all."""
        has_others = self._links is not None or any(map(self.tree.find_all, _LINK_TAGS[1:]))
        return not (has_others or (self.tree.find_all("svg") and self.mentions(b"xlink:")))


def _with_hrefs(elements: Iterable[Element]) -> list[tuple[Element, str]]:
    return [
        (element, href)
        for element in elements
        if (href := element.attr(_LINK_ATTRIBUTES[element.tag]))
        or (href == "" and "frame" not in element.tag)
        or (element.namespace is Namespace.SVG and (href := element.attr("xlink:href")))
    ]


def _is_refresh(meta: Element) -> bool:
    return (meta.attr("http-equiv") or "").lower() == "refresh"


def has_rel(element: Element, keyword: str) -> bool:
    return keyword in (element.attr("rel") or "").lower().replace(",", " ").split()


def link_labels(element: Element) -> list[str]:
    """All that a link says: its text, then what its attributes and its image say in place of text."""
    image = element.find("img")
    alts = element.attr("alt"), image.attr("alt") if image is not None else None
    said = element.text, element.attr("aria-label"), *alts, element.attr("title")
    return [label for each in said if each and (label := " ".join(each.split()))]


def link_label(element: Element) -> str:
    """What a link says first."""
    return next(iter(link_labels(element)), "")
