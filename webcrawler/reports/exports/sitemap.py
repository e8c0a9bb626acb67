"""The pages that a search engine should index, in the XML of sitemaps.org."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from urllib.parse import quote

from webcrawler.errors import CrawlError
from webcrawler.items import Page
from webcrawler.reports.exports.format import Export, Format
from webcrawler.reports.files import is_replaceable
from webcrawler.web import media, urls
from webcrawler.web.sitemaps import MAX_SITEMAP_BYTES

MOST_URLS = 50_000
MOST_BYTES = MAX_SITEMAP_BYTES
_LONGEST_URL = 2047
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_SAFE_IN_TARGET = "%!$&'()*+,/:;=?@"
_DOCUMENT_TYPES = media.READABLE_TYPES | {"application/pdf"}


def _is_document(page: Page) -> bool:
    return (
        page.status is not None
        and 200 <= page.status < 300
        and page.size != 0
        and page.content_type in _DOCUMENT_TYPES
        and not page.redirect
        and not urls.route(page.url)
    )


def single_file(export: Export) -> Iterator[bytes]:
    """Raises CrawlError where one file cannot hold the pages."""
    first, *more = _parts(_locations(export))
    if more:
        raise CrawlError(
            "This sitemap is too large for one file. To write an index and its parts, run: "
            f"webcrawler export {export.crawl.folder} sitemap -o sitemap.xml"
        )
    return _urlset(first)


def files(export: Export, path: Path) -> dict[Path, Iterator[bytes]]:
    """The sitemap at `path`, or else its parts beside `path` and, last, their index there."""
    if not is_replaceable(path):
        return {path: single_file(export)}
    parts = _parts(_locations(export))
    if len(parts) == 1:
        return {path: _urlset(parts[0])}
    named = {path.with_stem(f"{path.stem}-{n}"): _urlset(part) for n, part in enumerate(parts, 1)}
    # An index holds whole URLs, and a sitemap may list only what lies below its own folder.
    folder = urls.origin(parts[0][0]) + export.crawl.options["within"].rpartition("/")[0]
    entries = [_entry(b"sitemap", _escaped(f"{folder}/{quote(part.name)}")) for part in named]
    return named | {path: _document(b"sitemapindex", entries)}


def _locations(export: Export) -> list[str]:
    """The URLs to list, in the order of page ids."""
    graph = export.graph
    documents = filter(_is_document, (graph.crawl.facts(graph.url_ids[page]) for page in graph))
    canonicals = {page.url: page.canonical for page in documents if not page.noindex}
    found = [url for url, canonical in canonicals.items() if canonical in (None, url)]
    if live := _live_site(canonicals):
        export.note(f"The pages name {live} as their canonical home, so the sitemap lists them there.")
        at_home = (canonical or live + urls.target(url) for url, canonical in canonicals.items())
        found = [url for url in dict.fromkeys(at_home) if url.startswith(f"{live}/")]
    if not found:
        cause = (
            "every page names another as canonical" if canonicals else "no page answered 2xx without noindex"
        )
        export.note(f"The sitemap is empty: {cause}.")
    return [escaped for url in found if len(escaped := _escaped(url)) <= _LONGEST_URL]


def _live_site(canonicals: dict[str, str | None]) -> str | None:
    """Where the crawl is of a preview: the address, with no closing slash, of the site that it stands for."""
    crawled = set(map(urls.origin, canonicals))
    homes: Counter[str | None] = Counter()
    for url, canonical in canonicals.items():
        if canonical and urls.is_web(canonical) and urls.origin(canonical) not in crawled:
            is_same_path = canonical.endswith(urls.target(url))  # perhaps below a folder
            homes[canonical.removesuffix(urls.target(url)) if is_same_path else urls.origin(canonical)] += 1
        elif canonical:
            homes[None] += 1
    # A few articles that were first published elsewhere make no preview.
    return next((home for home, count in homes.most_common(1) if 2 * count > len(canonicals)), None)


def _escaped(url: str) -> str:
    """As RFC 3986 has it. A browser leaves brackets, bars, braces and a lone `%` as they are."""
    origin = urls.origin(url)
    return origin + quote(_LONE_PERCENT.sub("%25", url[len(origin) :]), safe=_SAFE_IN_TARGET)


def _parts(locations: list[str]) -> list[list[str]]:
    """In as many lists as it takes files."""
    parts: list[list[str]] = [[]]
    size = empty_size = sum(map(len, _urlset([])))
    for url in locations:
        length = len(_entry(b"url", url))
        if len(parts[-1]) == MOST_URLS or size + length > MOST_BYTES:
            parts.append([])
            size = empty_size
        parts[-1].append(url)
        size += length
    return parts


def _urlset(locations: list[str]) -> Iterator[bytes]:
    return _document(b"urlset", (_entry(b"url", url) for url in locations))


def _entry(tag: bytes, url: str) -> bytes:
    return b"<%s><loc>%s</loc></%s>\n" % (tag, escape(url, quote=False).replace("'", "&apos;").encode(), tag)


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
        write=single_file,
        write_parts=files,
    ),
]
