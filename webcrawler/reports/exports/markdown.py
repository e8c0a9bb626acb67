"""The site as text for language models: Markdown by page or in chunks, and the files of llms.txt."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from webcrawler.options.patterns import url_pattern
from webcrawler.reports.exports.format import JSON_LINES, Export, Format, Option

if TYPE_CHECKING:
    from webcrawler.reports.markdown.pages import Conversion

_TEXT = "text/markdown; charset=utf-8"
_FEWEST_CHARS = 50


def _max_chars(typed: str) -> int:
    if not (typed.isascii() and typed.isdigit()) or int(typed[:12]) < _FEWEST_CHARS:
        raise ValueError(f"{typed} is not a whole number from {_FEWEST_CHARS} up")
    return int(typed[:12])


_PAGES = (
    Option(
        "match",
        "only the URLs that contain this",
        "REGEX",
        partial(url_pattern, option="--match"),
        repeats=True,
    ),
    Option(
        "ignore",
        "not the URLs that contain this",
        "REGEX",
        partial(url_pattern, option="--ignore"),
        repeats=True,
    ),
    Option("all_pages", "keep noindex pages, error pages and duplicates", default=False),
)
_CHANGED = Option("changed", "only what differs from the crawl before, and what has gone", default=False)
_MAX_CHARS = Option("max_chars", "the longest text of a chunk (default: 2000)", "N", _max_chars, default=2000)


def _conversion(export: Export) -> "Conversion":
    from webcrawler.reports.markdown.pages import Conversion
    from webcrawler.reports.selection import PageFilter

    options = export.options
    wanted = PageFilter(options["match"], options["ignore"], options["all_pages"])
    return Conversion(export.crawl, wanted, export.note, only_changes=options.get("changed", False))


def _lines(export: Export) -> Iterator[bytes]:
    from webcrawler.reports.markdown.lines import page_lines

    return page_lines(_conversion(export))


def _files(export: Export) -> Iterator[tuple[str, bytes | None]]:
    from webcrawler.reports.markdown.folder import page_files

    return page_files(_conversion(export))


def _chunks(export: Export) -> Iterator[bytes]:
    from webcrawler.reports.markdown.lines import chunk_lines

    return chunk_lines(_conversion(export), export.options["max_chars"])


def _llms(export: Export) -> Iterator[bytes]:
    from webcrawler.reports.markdown.llms import index

    return index(_conversion(export))


def _llms_full(export: Export) -> Iterator[bytes]:
    from webcrawler.reports.markdown.llms import whole_site

    return whole_site(_conversion(export))


FORMATS = [
    Format(
        name="markdown",
        title="Markdown",
        help="Each page's main content as Markdown: JSON Lines, or a file a page with -o DIR/",
        position=30,
        file_name="markdown.jsonl",
        media_type=JSON_LINES,
        options=(*_PAGES, _CHANGED),
        write=_lines,
        write_folder=_files,
    ),
    Format(
        name="chunks",
        title="Chunks",
        help="JSON Lines of that Markdown cut at headings, for a vector store",
        position=31,
        file_name="chunks.jsonl",
        media_type=JSON_LINES,
        options=(*_PAGES, _CHANGED, _MAX_CHARS),
        write=_chunks,
    ),
    Format(
        name="llms",
        title="llms.txt",
        help="A list of the pages for language models, as llms.txt",
        position=32,
        file_name="llms.txt",
        media_type=_TEXT,
        options=_PAGES,
        write=_llms,
    ),
    Format(
        name="llms-full",
        title="llms-full.txt",
        help="The whole site's Markdown in one file, as llms-full.txt",
        position=33,
        file_name="llms-full.txt",
        media_type=_TEXT,
        options=_PAGES,
        write=_llms_full,
    ),
]
