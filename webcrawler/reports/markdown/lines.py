"""Markdown as JSON Lines, of whole pages or of chunks."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import orjson

from webcrawler.reports.content import page_markdown, page_sections
from webcrawler.reports.markdown.chunking import Chunk, chunks_of
from webcrawler.reports.markdown.pages import Conversion
from webcrawler.store.bodies import digest
from webcrawler.store.contents import StoredPage
from webcrawler.web.content.template import Template
from webcrawler.web.urls import with_anchor


class _Record(NamedTuple):
    page_url: str
    #: The fields that say which record it is. With `removed`, they stand for one that has gone.
    identity: tuple[tuple[str, str], ...]
    line: bytes


def page_lines(conversion: Conversion) -> Iterator[bytes]:
    return _lines(conversion, _page_records)


def chunk_lines(conversion: Conversion, max_chars: int) -> Iterator[bytes]:
    return _lines(conversion, partial(_chunk_records, max_chars))


def _lines(conversion: Conversion, records_of: Callable[[Conversion], Iterator[_Record]]) -> Iterator[bytes]:
    earlier = records_of(conversion.earlier) if conversion.earlier else ()
    before = {record.identity[0]: record._replace(line=digest(record.line)) for record in earlier}
    for record in records_of(conversion):
        if not (old := before.pop(record.identity[0], None)) or old.line != digest(record.line):
            yield record.line
    for record in before.values():
        if record.page_url not in conversion.unseen:
            yield _line(**dict(record.identity), removed=True)


def _line(**fields: object) -> bytes:
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


def _page_records(conversion: Conversion) -> Iterator[_Record]:
    for page, text in conversion.written(_as_json):
        line = _line(url=page.url, title=page.title, markdown=orjson.Fragment(text))
        yield _Record(page.url, (("url", page.url),), line)


def _as_json(page: StoredPage, template: Template) -> tuple[str, bytes]:
    text = page_markdown(page, template)
    return text, orjson.dumps(text)


def _chunk_records(max_chars: int, conversion: Conversion) -> Iterator[_Record]:
    for page, chunks in conversion.written(partial(_as_chunks, max_chars)):
        repeats: Counter[bytes] = Counter()
        for anchor, headings, text in chunks:
            content = digest(orjson.dumps([page.url, headings, text]))
            repeats[content] += 1
            chunk_id = digest(b"%s %d" % (content, repeats[content])).hex()
            url = with_anchor(page.url, anchor)
            line = _line(id=chunk_id, url=url, title=page.title, headings=headings, text=text)
            yield _Record(page.url, (("id", chunk_id), ("url", url)), line)


def _as_chunks(max_chars: int, page: StoredPage, template: Template) -> tuple[str, list[Chunk]]:
    sections = page_sections(page, template)
    return "\n\n".join(section.markdown for section in sections), list(chunks_of(sections, max_chars))
