"""One pass over a crawl's pages, which keeps a few numbers a page and anchor for the audit to judge."""

import marshal
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache

from preshed.maps import PreshMap  # type: ignore[import-untyped]

from webcrawler.reports.audit.destinations import Destinations
from webcrawler.reports.audit.markup import Fragments, Markup, MarkupReader
from webcrawler.reports.graph import Graph
from webcrawler.reports.rereading import reread
from webcrawler.store import bodies
from webcrawler.store.audit import heads, listed_ids
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.url_ids import UrlIds


class Survey:
    """Pages and links are url ids throughout. A redirect is not counted among the pages that link."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self.crawl = crawl
        self.url: Callable[[int], str] = cache(crawl.url)  # so that all findings share one copy
        self.url_ids = UrlIds(crawl.db)
        self.destinations = Destinations(crawl)
        self.starts, self.listed = set(crawl.start_ids()), set(listed_ids(crawl))
        self.invalid_links: defaultdict[str, list[int]] = defaultdict(list)
        #: The HTML pages whose markup shows what a visitor sees, each with the hash of its content.
        self.content_hashes: dict[int, int] = {}
        #: The pages that scripts build, and that no browser was there to read.
        self.unrendered: set[int] = set()
        self._graph = Graph(crawl)
        self._anchors = PreshMap()
        self._fragments: dict[int, bytes] = {}
        self._assets: dict[int, array[int]] = {}
        self._packer = bodies.Packer()
        self._read_pages()
        #: What some page other than itself links to.
        self.linked: set[int] = set()
        for page, targets in self._links():
            self.linked |= targets - {page}

    def _read_pages(self) -> None:
        graph, options = self._graph, self.crawl.options
        is_rendered = {graph.page_ids[head.url_id]: head.rendered for head in heads(self.crawl)}
        page_ids = sorted(is_rendered)
        reader = MarkupReader(options["ignore_params"], with_assets="assets" in options["check"])
        markups = reread(self.crawl, map(graph.content_id, page_ids), reader)
        for page_id, markup in zip(page_ids, markups, strict=True):
            if markup:
                self._note(graph.url_ids[page_id], markup, is_rendered=is_rendered[page_id])

    def _note(self, page: int, markup: Markup, *, is_rendered: bool) -> None:
        if markup.is_shell and not is_rendered:
            self.unrendered.add(page)
        else:
            self.content_hashes[page] = markup.content_hash
        for name in markup.anchors:
            self._anchors[_key(page, name)] = 1
        if markup.fragments:
            self._fragments[page] = self._packer.pack(marshal.dumps(markup.fragments))
        if markup.assets:
            self._assets[page] = array("I", filter(None, map(self.url_ids.find, markup.assets)))
        for href in markup.invalid_hrefs:
            self.invalid_links[href].append(page)

    def _links(self) -> Iterator[tuple[int, set[int]]]:
        for page_id in self._graph:
            page = self._graph.url_ids[page_id]
            if len(self.destinations.way(page)) == 1:
                yield page, {*self._graph.link_url_ids(page_id), *self._assets.get(page, ())}

    def is_page(self, url_id: int) -> bool:
        return bool(self._graph.page_ids[url_id])

    def has_anchor(self, page: int, name: str) -> bool:
        return self._anchors[_key(page, name)] is not None

    def fragment_links(self) -> Iterator[tuple[int, Fragments]]:
        for page, packed in self._fragments.items():
            yield page, marshal.loads(bodies.unpack(packed))

    def sources(self, targets: Collection[int]) -> dict[int, list[str]]:
        """For each target, the URLs of the other pages that link to it, in page order."""
        found: dict[int, list[str]] = {target: [] for target in targets}
        wanted = set(targets)
        for page, linked in self._links():
            for target in (linked & wanted) - {page}:
                found[target].append(self.url(page))
        return found


def _key(page: int, name: str) -> int:
    return hash((page, name)) & 0xFFFF_FFFF_FFFF_FFFF
