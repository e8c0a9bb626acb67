"""What a crawl's selectors and extractors found, and what its pages say of themselves."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from webcrawler.errors import CrawlError
from webcrawler.reports.data_table import WRITERS, Table, table_of_data
from webcrawler.reports.exports.format import CSV, JSON_LINES, Export, Format
from webcrawler.store.contents import StoredPage
from webcrawler.store.data import has_data, page_data
from webcrawler.web.structured import structured_data
from webcrawler.wording import counted
from webcrawler.workers.rereading import document_of, reread


def _table(export: Export) -> Table:
    crawl, graph = export.crawl, export.graph
    if not (has_data(crawl) or crawl.options.get("select") or crawl.options.get("extractors")):
        raise CrawlError(
            "This crawl had no selectors or extractors. To run some on its pages: "
            f"""webcrawler extract {crawl.folder} --select '{{"heading": "h1::text"}}'"""
        )
    pages = ((page, page_data(crawl, graph.url_ids[page])) for page in graph)
    return table_of_data((graph.url(page), data) for page, data in pages if data)


def _file(export: Export, path: Path) -> dict[Path, Iterator[bytes]]:
    return {path: WRITERS.get(path.suffix.lower(), Table.as_csv)(_table(export))}


def _structured(export: Export) -> Iterator[bytes]:
    graph = export.graph
    found = faulty = 0
    for line, has_errors in filter(None, reread(export.crawl, map(graph.content_id, graph), _line)):
        found, faulty = found + 1, faulty + has_errors
        yield line
    if not found:
        export.note("No page has JSON-LD, microdata or OpenGraph.")
    if faulty:
        export.note(f"Some of it is unreadable on {counted(faulty, 'page')}: `errors` says why.")


def _line(page: StoredPage) -> tuple[bytes, bool] | None:
    document = document_of(page)
    if not document or not any((found := structured_data(document)).values()):
        return None
    return orjson.dumps({"url": page.url, **found}, option=orjson.OPT_APPEND_NEWLINE), bool(found["errors"])


FORMATS = [
    Format(
        name="data",
        title="Extracted data",
        help="CSV of what the crawl's selectors and extractors found, a column for each field",
        position=15,
        file_name="data.csv",
        media_type=CSV,
        write=lambda export: _table(export).as_csv(),
        write_parts=_file,
        suits=has_data,
    ),
    Format(
        name="structured",
        title="Structured data",
        help="JSON Lines of each page's JSON-LD, microdata and OpenGraph",
        position=16,
        file_name="structured.jsonl",
        media_type=JSON_LINES,
        write=_structured,
    ),
]
