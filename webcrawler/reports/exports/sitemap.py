"""The pages that a search engine should index, in the XML of sitemaps.org."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import escape

from webcrawler.errors import CrawlError
from webcrawler.items import Page
from webcrawler.reports.exports.format import Format
from webcrawler.reports.files import is_replaceable
from webcrawler.reports.graph import Graph
from webcrawler.web import media, urls
from webcrawler.web.sitemaps import MAX_SITEMAP_BYTES

MOST_URLS = 50_000
MOST_BYTES = MAX_SITEMAP_BYTES
_LONGEST_URL = 2047
_DOCUMENT_TYPES = media.READABLE_TYPES | {"application/pdf"}


def is_indexable(page: Page) -> bool:
    """Whether the URL is a document's own address, and the document lets search engines have it."""
    return (
        page.status is not None
        and 200 <= page.status < 300
        and page.size != 0
        and page.content_type in _DOCUMENT_TYPES
        and not page.redirect
        and not page.noindex
        and page.canonical in (None, page.url)
        and not urls.route(page.url)
        and len(page.url) <= _LONGEST_URL
    )


def single_file(graph: Graph) -> Iterator[bytes]:
    """Raises CrawlError where one file cannot hold the pages."""
    first, *more = _parts(graph)
    if more:
        raise CrawlError(
            "This sitemap is too large for one file. To write an index and its parts, run: "
            f"webcrawler export {graph.crawl.folder} sitemap -o sitemap.xml"
        )
    return _urlset(graph, first)


def files(graph: Graph, path: Path) -> dict[Path, Iterator[bytes]]:
    """The sitemap at `path`, or else its parts beside `path` and, last, their index there."""
    if not is_replaceable(path):
        return {path: single_file(graph)}
    parts = _parts(graph)
    if len(parts) == 1:
        return {path: _urlset(graph, parts[0])}
    named = {path.with_stem(f"{path.stem}-{n}"): _urlset(graph, part) for n, part in enumerate(parts, 1)}
    # An index holds whole URLs, and a sitemap may list only what lies below its own folder.
    folder = urls.origin(graph.url(parts[0][0])) + graph.crawl.options["within"].rpartition("/")[0]
    entries = [_entry(b"sitemap", f"{folder}/{quote(part.name)}") for part in named]
    return named | {path: _document(b"sitemapindex", entries)}


def _parts(graph: Graph) -> list[list[int]]:
    """The ids of the indexable pages, in as many lists as it takes files."""
    parts: list[list[int]] = [[]]
    size = empty_size = sum(map(len, _urlset(graph, [])))
    for page in graph:
        if is_indexable(facts := graph.crawl.facts(graph.url_ids[page])):
            length = len(_entry(b"url", facts.url))
            if len(parts[-1]) == MOST_URLS or size + length > MOST_BYTES:
                parts.append([])
                size = empty_size
            parts[-1].append(page)
            size += length
    return parts


def _urlset(graph: Graph, pages: list[int]) -> Iterator[bytes]:
    return _document(b"urlset", (_entry(b"url", graph.url(page)) for page in pages))


def _entry(tag: bytes, url: str) -> bytes:
    return b"<%s><loc>%s</loc></%s>\n" % (tag, escape(url, {"'": "&apos;"}).encode(), tag)


def _document(root: bytes, entries: Iterable[bytes]) -> Iterator[bytes]:
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n'
    yield b'<%s xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n' % root
    yield from entries
    yield b"</%s>\n" % root


FORMATS = [
    Format(
        name="sitemap",
        title="Sitemap",
        help="The indexable pages as sitemaps.org XML, for search engines",
        position=21,
        file_name="sitemap.xml",
        media_type="application/xml",
        write=lambda export: single_file(export.graph),
        write_parts=lambda export, path: files(export.graph, path),
    ),
]
