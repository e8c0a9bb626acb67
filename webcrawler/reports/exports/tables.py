"""Pages, links and skips as CSV."""

from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter

from webcrawler.items import CONTENT_FIELDS
from webcrawler.reports.csv_table import Row, csv_lines, csv_table
from webcrawler.reports.exports.format import CSV, Format
from webcrawler.reports.graph import Graph
from webcrawler.reports.ranks import Ranks
from webcrawler.store.contents import StoredPage
from webcrawler.web import urls
from webcrawler.web.document import has_rel, link_label
from webcrawler.web.harmless import for_spreadsheet
from webcrawler.workers.rereading import document_of, reread

_FACTS = "error", *CONTENT_FIELDS, "fetched_at"


def pages(graph: Graph) -> Iterator[bytes]:
    ranks = Ranks(graph)

    def row(page: int) -> Row:
        url, status, *rest = attrgetter("url", "status", *_FACTS)(graph.crawl.facts(graph.url_ids[page]))
        standing = (
            ranks.depths[page],
            ranks.inlinks[page],
            ranks.outlinks[page],
            f"{ranks.pagerank[page]:.12f}",
        )
        return page, url, status, *standing, *rest

    header = "id", "url", "status", "click_depth", "inlinks", "outlinks", "pagerank", *_FACTS
    return csv_table(header, map(row, graph))


def skipped(graph: Graph) -> Iterator[bytes]:
    return csv_table(("url", "reason"), graph.crawl.skipped())


def links(graph: Graph) -> Iterator[bytes]:
    """Every link of every page, in page order, with repeats and other sites."""
    crawl = graph.crawl

    # URLs are most of the file, and few are distinct, so each is made a cell once.
    @lru_cache(maxsize=200_000)
    def cell(url_id: int) -> bytes:
        return csv_lines([(crawl.url(url_id), "")]).removesuffix(b"\r\n")

    yield csv_lines([("source", "target", "fragment", "text", "nofollow")])
    redirects = set(crawl.redirect_ids())
    for page, anchors in zip(graph, reread(crawl, map(graph.content_id, graph), _anchor_lines), strict=True):
        url_id, targets = graph.url_ids[page], graph.link_url_ids(page)
        endings = anchors.splitlines(keepends=True) if anchors and url_id not in redirects else []
        # A redirect or a refresh comes first, and is a link without an element.
        endings[:0] = [b",,false\r\n"] * (len(targets) - len(endings))
        cells = [cell(url_id)] * (3 * len(targets))
        cells[1::3], cells[2::3] = map(cell, targets), endings[: len(targets)]
        yield b"".join(cells)


def _anchor_lines(page: StoredPage) -> bytes:
    """The fragment, text and nofollow cells of each link that an element makes. None holds a line break."""
    if not (document := document_of(page)):
        return b""
    base_is_web = urls.is_web(document.base.href)
    found = [
        (element, href)
        for element, href in document.links()
        # Such an href names no scheme or host, so it is a link without being resolved.
        if (base_is_web and ":" not in href and (href[:1] in ".#?" or href.removeprefix("/")[:1].isalnum()))
        or urls.is_web(document.resolve(href) or "")
    ]
    cells = [b"false\r\n"] * (3 * len(found))
    cells[0::3] = [_text_cell(href.partition("#")[2]) if "#" in href else b"," for _, href in found]
    cells[1::3] = [
        text if (text := _text_cell(element.text)) != b"," else _text_cell(link_label(element))
        for element, _ in found
    ]
    if document.nofollow_hrefs():
        cells[2::3] = [b"true\r\n" if has_rel(element, "nofollow") else b"false\r\n" for element, _ in found]
    return b"".join(cells)


@lru_cache(maxsize=50_000)
def _text_cell(text: str) -> bytes:
    """With the comma after it. A site's links say the same few things over and over."""
    text = for_spreadsheet(" ".join(text.split()))
    return ('"{}",'.format(text.replace('"', '""')) if "," in text or '"' in text else f"{text},").encode()


FORMATS = [
    Format(
        name="pages",
        title="Pages",
        help="CSV of each page, with click depth, inlinks and PageRank",
        position=10,
        file_name="pages.csv",
        media_type=CSV,
        write=lambda export: pages(export.graph),
    ),
    Format(
        name="links",
        title="Links",
        help="CSV of each link, with its text",
        position=11,
        file_name="links.csv",
        media_type=CSV,
        write=lambda export: links(export.graph),
    ),
    Format(
        name="skipped",
        title="Links not followed",
        help="CSV of each URL that was not fetched, and why",
        position=12,
        file_name="skipped.csv",
        media_type=CSV,
        write=lambda export: skipped(export.graph),
    ),
]
