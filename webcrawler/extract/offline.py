"""Running extractors on a stored crawl."""

import asyncio
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from functools import cache, partial

from scrapy.http import Request, Response

from webcrawler.extract.extraction import Extraction
from webcrawler.extract.loading import load_extractors
from webcrawler.records import Fetched
from webcrawler.reports.data_table import Data, Table, table_of_data
from webcrawler.reports.extracting import Note, read_pages
from webcrawler.reports.selection import PageFilter
from webcrawler.responses import to_response
from webcrawler.store.contents import StoredPage
from webcrawler.store.reader import StoredCrawl

# How many pages each extractor has `matched`, `pushed` from and `failed` on.
_Tallies = Counter[tuple[str, str]]


def run_extractors(crawl: StoredCrawl, names: Sequence[str], wanted: PageFilter, note: Note) -> Table:
    """What the extractors that `names` lead to push from the stored pages. Raises CrawlError."""
    extractors = _extraction(tuple(names)).extractors
    totals: _Tallies = Counter()

    def found() -> Iterator[tuple[str, Data]]:
        for url, (data, tallies) in read_pages(crawl, partial(_extract, tuple(names)), wanted, note):
            totals.update(tallies)
            yield url, data

    table = table_of_data(found())
    summary = Extraction(extractors)
    for extractor, name in zip(extractors, summary.names, strict=True):
        summary.tallies[name] = {event: totals[name, event] for event in ("matched", "pushed", "failed")}
        if extractor.render:
            note(f"{name} asks for a browser, and got the pages as they were stored.")
    for line in summary.notes():
        note(f"{line}.")
    return table


@cache
def _extraction(names: tuple[str, ...]) -> Extraction:
    """Each process loads the user's code for itself."""
    with redirect_stdout(sys.stderr):
        return Extraction(load_extractors(names))


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()


def _extract(names: tuple[str, ...], page: StoredPage) -> tuple[Data, _Tallies]:
    extraction = _extraction(names)

    async def run() -> Data:
        matching = await extraction.matching(page.url)
        # Nothing is fetched here, so the URLs that they queue go nowhere.
        return await extraction.run(matching, _response(page), lambda urls: None) if matching else {}

    before = _tallies(extraction)
    with redirect_stdout(sys.stderr):  # the table may be going to standard output
        data = _event_loop().run_until_complete(run())
    return data, _tallies(extraction) - before


def _tallies(extraction: Extraction) -> _Tallies:
    tallies = extraction.tallies
    return Counter({(name, event): count for name in tallies for event, count in tallies[name].items()})


def _response(page: StoredPage) -> Response:
    headers = {b"Content-Type": [page.content_type.encode()]} if page.content_type else {}
    response = to_response(Fetched(page.url, 200, headers, page.body))
    response.request = Request(page.url)
    return response
