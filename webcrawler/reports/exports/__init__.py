"""The formats that a crawl can be exported in."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from webcrawler.errors import CrawlError
from webcrawler.reports import results
from webcrawler.reports.exports import graphml, markdown, sitemap, tables
from webcrawler.reports.files import write_atomically
from webcrawler.reports.graph import Graph
from webcrawler.store import database
from webcrawler.store.reader import StoredCrawl

_CSV = "text/csv; charset=utf-8"
_JSON = "application/json"


class Format(NamedTuple):
    file_name: str
    media_type: str
    write: Callable[[Graph], Iterator[bytes]]

    def stream(self, crawl: StoredCrawl) -> Iterator[bytes]:
        """Where the crawl cannot be had in this format, the call raises CrawlError, before any byte."""
        return self.write(Graph(crawl))


def _keywords(graph: Graph) -> Iterator[bytes]:
    if not graph.crawl.options["keywords"]:
        raise CrawlError(
            "This crawl looked for no keywords. Crawl with -a keywords=WORDS, "
            f"or try: webcrawler search {graph.crawl.folder} WORDS"
        )
    return results.keywords(graph)


FORMATS = {
    "pages": Format("pages.csv", _CSV, tables.pages),
    "links": Format("links.csv", _CSV, tables.links),
    "skipped": Format("skipped.csv", _CSV, tables.skipped),
    "graphml": Format("site.graphml", "application/graphml+xml", graphml.graphml),
    "sitemap": Format("sitemap.xml", "application/xml", sitemap.single_file),
    "markdown": Format("markdown.jsonl", "application/x-ndjson", markdown.markdown),
    "result": Format("result.json", _JSON, results.result),
    "site-map": Format("site-map.json", _JSON, results.trees),
    "keywords": Format("keywords.json", _JSON, _keywords),
}
JSON_FORMATS = [name for name, each in FORMATS.items() if each.media_type.endswith("json")]


def save(crawl: StoredCrawl, name: str, path: Path) -> list[Path]:
    """Export to `path`, and return the files written: a large sitemap has parts. Raises CrawlError."""
    with database.explained("write", path):
        if path.exists() and path.samefile(crawl.folder / database.FILE_NAME):
            raise CrawlError(f"{path} is the crawl itself. Choose another file.")
        files = (
            sitemap.files(Graph(crawl), path) if name == "sitemap" else {path: FORMATS[name].stream(crawl)}
        )
    for file, chunks in files.items():
        write_atomically(file, chunks)
    return list(files)
