"""Pages, links and skips as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from webcrawler.reading.links import LinkResolver
from webcrawler.reports.graph import Graph
from webcrawler.reports.ranks import Ranks
from webcrawler.reports.rereading import document_of, reread
from webcrawler.store.contents import StoredPage
from webcrawler.store.reader import PageFacts
from webcrawler.web.document import has_rel, link_label
from webcrawler.web.harmless import for_spreadsheet

Row = Iterable[object]

_RESOLVER = LinkResolver()


def pages(graph: Graph) -> Iterator[bytes]:
    ranks = Ranks(graph)

    def row(page: int) -> Row:
        url, status, *rest = graph.crawl.facts(graph.url_ids[page])
        standing = (
            ranks.depths[page],
            ranks.inlinks[page],
            ranks.outlinks[page],
            f"{ranks.pagerank[page]:.12f}",
        )
        return page, url, status, *standing, *rest

    header = "id", "url", "status", "click_depth", "inlinks", "outlinks", "pagerank", *PageFacts._fields[2:]
    return _table(header, map(row, graph))


def skipped(graph: Graph) -> Iterator[bytes]:
    return _table(("url", "reason"), graph.crawl.skipped())


def links(graph: Graph) -> Iterator[bytes]:
    """Every link of every page, in page order, with repeats and other sites."""
    crawl = graph.crawl
    url = lru_cache(maxsize=50_000)(crawl.url)
    yield _lines([("source", "target", "fragment", "text", "nofollow")])
    for page, anchors in zip(graph, reread(crawl, map(graph.content_id, graph), _anchors), strict=True):
        source, targets = graph.crawl.facts(graph.url_ids[page]), graph.link_url_ids(page)
        labels = anchors if anchors and not source.redirect else []
        # A redirect or a refresh comes first, and is a link without an element.
        labels[:0] = [("", "", "false")] * (len(targets) - len(labels))
        yield _lines([(source.url, url(each), *label) for each, label in zip(targets, labels, strict=False)])


def _anchors(page: StoredPage) -> list[tuple[str, str, str]]:
    """The fragment, text and nofollow cells of each link that an element makes."""
    if not (document := document_of(page)):
        return []
    anchors = document.links()
    resolved = _RESOLVER.resolve(document, [href for _, href in anchors])
    has_nofollow = document.has_nofollow_links
    return [
        (
            for_spreadsheet(link.url.partition("#")[2]),
            for_spreadsheet(link_label(element)),
            "true" if has_nofollow and has_rel(element, "nofollow") else "false",
        )
        for (element, _), link in zip(anchors, resolved, strict=True)
        if link
    ]


def _table(header: Row, rows: Iterator[Row]) -> Iterator[bytes]:
    yield _lines([header])
    while lines := _lines(map(_cell, row) for row in islice(rows, 1000)):
        yield lines


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return for_spreadsheet(value) if isinstance(value, str) else value


def _lines(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
