"""One page's markup, parsed once for all the checks that read it."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from turbohtml import Element

from webcrawler.parse.links import LinkResolver
from webcrawler.store.contents import StoredPage
from webcrawler.web.assets import assets
from webcrawler.web.content import MainContent, main_content
from webcrawler.web.content.elements import text_of
from webcrawler.web.content.template import NO_TEMPLATE, Template
from webcrawler.web.content.text import loose_text
from webcrawler.web.document import Document
from webcrawler.workers.rereading import Pages, document_of

_LONGEST_QUOTE = 200
_BYTES_OF_A_GROUP = 250_000
_NAMING_TAGS = (
    *("area", "audio", "embed", "frame", "iframe", "image", "img", "input", "link", "object", "script"),
    *("source", "track", "use", "video"),
)
_URL_ATTRIBUTES = ("href", "src", "srcset", "imagesrcset", "poster", "data", "data-src", "xlink:href")


class Fault(NamedTuple):
    """One thing that a check found. The faults of one kind at one URL become one finding."""

    url: str
    detail: str
    at: str = ""  # a CSS selector for the element at fault
    cause: str = ""  # words for the fault that fit every page that has it, where `detail` does not
    sources: Sequence[str] | None = None  # by default, the pages that link to `url`


def quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= _LONGEST_QUOTE else f"“{text[:_LONGEST_QUOTE]}…”"


def _anchor(url: str) -> str:
    return url.partition("#")[2].partition(":~:")[0]


class Markup:
    """An HTML page. Each part is worked out when a check first asks for it."""

    def __init__(
        self, url: str, document: Document, resolver: LinkResolver, template: Template = NO_TEMPLATE
    ) -> None:
        self.url, self.document, self.tree, self.resolver = url, document, document.tree, resolver
        self._template = template

    def fault(self, detail: str, element: Element | None = None) -> Fault:
        return Fault(self.url, detail, element.css_path() if element else "")

    def tagged(self, *tags: str) -> list[Element]:
        """The elements with these tags, tag by tag. The library finds one tag without a walk of the tree."""
        return [element for tag in tags for element in self.tree.find_all(tag)]

    def identity(self, href: str) -> str | None:
        """The URL that the crawl knows `href` by, unless it is invalid or not http(s)."""
        link = self.resolver.link(self.document.resolve(href))
        return link.identity if link else None

    def references(self) -> Iterator[tuple[Element, str]]:
        """Each address in an attribute of an element other than `a`, as written, with that element."""
        for element in self.tagged(*_NAMING_TAGS):
            for name in filter(_URL_ATTRIBUTES.__contains__, element.attrs):
                value = element.attr(name) or ""
                addresses = value.replace(", ", " ").split() if name.endswith("srcset") else [value]
                yield from ((element, address) for address in addresses)

    def lines_naming(self, targets: Container[str]) -> dict[str, list[int]]:
        """The lines on which it names each of `targets`: URLs, URLs with an anchor, or invalid hrefs.

        A URL with an anchor is found only if `targets` has it without, too.
        """
        references = list(self.references())
        hrefs = self.hrefs + [href for _, href in references]
        links, endings = self.resolver.resolve_apart(self.document, hrefs)
        named = {
            href: (link.identity, f"{link.identity}#{_anchor(link.url + ending)}") if link else (href,)
            for href, link, ending in zip(hrefs, links, endings, strict=True)
            if (link.identity if link else href) in targets
        }
        if not named.keys().isdisjoint(self.hrefs):
            references += [(a, href) for a in self.tagged("a") if (href := a.attr("href")) in named]
        lines: dict[str, list[int]] = {}
        for element, href in references:
            for name in named.get(href, ()):
                if name in targets and element.source_line:
                    lines.setdefault(name, []).append(element.source_line)
        return lines

    @property
    def heading(self) -> str:
        return text_of(heading) if (heading := self.tree.find("h1")) else ""

    @cached_property
    def hrefs(self) -> list[str]:
        """Those of its links, as written."""
        return self.document.hrefs()

    @cached_property
    def assets(self) -> list[str]:
        return [link.identity for link in map(self.resolver.link, assets(self.document)) if link]

    @cached_property
    def main(self) -> MainContent:
        """The page without the site's template. This takes the tree apart: see `content_inspector`."""
        return main_content(self.document, self._template)

    @cached_property
    def main_text(self) -> str:
        return loose_text(self.main.root)


Inspector = Callable[[Markup], Any]
_Inspector = TypeVar("_Inspector", bound=Inspector)
CONTENT_INSPECTORS: set[Inspector] = set()
_LATE_INSPECTORS: set[Inspector] = set()


def late_inspector(inspector: _Inspector) -> _Inspector:
    """Mark one that changes the tree for a moment, after which the library has to index it anew."""
    _LATE_INSPECTORS.add(inspector)
    return inspector


def content_inspector(inspector: _Inspector) -> _Inspector:
    """Mark an inspector that asks for the main content. That takes the tree apart, so it goes last."""
    CONTENT_INSPECTORS.add(inspector)
    return inspector


class Inspection:
    """Gives what each of `inspectors` makes of each page, or None for a page that is not HTML."""

    def __init__(
        self,
        inspectors: Collection[Inspector],
        ignore_params: Collection[str],
        template: Template = NO_TEMPLATE,
        *,
        with_lines: bool = False,
    ) -> None:
        self._with_lines = with_lines
        self.inspectors = sorted(
            dict.fromkeys(inspectors), key=lambda each: (each in CONTENT_INSPECTORS, each in _LATE_INSPECTORS)
        )
        self._resolver, self._template = LinkResolver(ignore_params), template

    def __call__(self, pages: Pages) -> Iterator[list[Any] | None]:
        """Each inspector reads a few small pages in a row, while its code is in the CPU's cache."""
        return chain.from_iterable(map(self._read_group, _groups(pages)))

    def _read_group(self, pages: Pages) -> list[list[Any] | None]:
        markups = list(map(self._markup, pages))
        by_inspector = [[page and read(page) for page in markups] for read in self.inspectors]
        return [page and values for page, *values in zip(markups, *by_inspector, strict=True)]

    def _markup(self, page: StoredPage | None) -> Markup | None:
        if page and (document := document_of(page, positions=self._with_lines)):
            return Markup(page.url, document, self._resolver, self._template)
        return None


def _groups(pages: Pages) -> Iterator[list[StoredPage | None]]:
    group: list[StoredPage | None] = []
    room = _BYTES_OF_A_GROUP
    for page in pages:
        size = len(page.body) if page else 0
        if group and size > room:
            yield group
            group, room = [], _BYTES_OF_A_GROUP
        group.append(page)
        room -= size
    yield group
