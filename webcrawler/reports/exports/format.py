"""What an export format declares about itself, and what its writer is given."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from webcrawler.errors import CrawlError
from webcrawler.reports.files import zipped
from webcrawler.reports.graph import Graph
from webcrawler.store.reader import StoredCrawl

CSV = "text/csv; charset=utf-8"
JSON = "application/json"
JSON_LINES = "application/x-ndjson"
ZIP = "application/zip"


@dataclass(frozen=True)
class Option:
    """An option of one or more formats. `max_chars` is `--max-chars` on the command line."""

    name: str
    help: str
    #: What the help calls its value. An option without one is a switch.
    metavar: str | None = None
    #: Makes the value from what was typed. It raises ValueError or CrawlError to refuse it.
    parse: Callable[[str], Any] = str
    default: Any = None
    #: Whether it may be given several times. Its value is then a list.
    repeats: bool = False

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"


@dataclass(frozen=True)
class Export:
    """One export in the making."""

    crawl: StoredCrawl
    #: The value of each option that the format declares.
    options: Mapping[str, Any]
    #: Tells the user something about the export, such as what it leaves out.
    note: Callable[[str], None]

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.crawl)


def _unheard(line: str) -> None:
    """For a caller with nowhere to show a note."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """It needs `write`, `write_folder` or both. A writer that cannot serve a crawl raises CrawlError when it
    is called, not when its first byte is asked for, so that a download can still fail cleanly."""

    name: str
    #: Its heading among the web interface's downloads.
    title: str
    #: One line, for `--help` and the downloads.
    help: str
    #: Lists of formats are sorted by this.
    position: int = 100
    #: Those of a download. A format that only writes a folder is downloaded as a ZIP file.
    file_name: str
    media_type: str
    options: tuple[Option, ...] = ()
    #: The export as one stream.
    write: Callable[[Export], Iterator[bytes]] | None = None
    #: The export as a folder: each file's relative path, with `/` between its parts, and its content.
    #: A file whose content is None stays as an earlier export left it.
    write_folder: Callable[[Export], Iterable[tuple[str, bytes | None]]] | None = None
    #: For a stream that may need several files: those to write in place of the one named, which comes last.
    write_parts: Callable[[Export, Path], Mapping[Path, Iterator[bytes]]] | None = None
    #: Whether the web interface offers it for a crawl.
    suits: Callable[[StoredCrawl], bool] = lambda crawl: True

    @property
    def is_json(self) -> bool:
        return self.media_type.endswith("json")

    def export(self, crawl: StoredCrawl, note: Callable[[str], None] = _unheard, **options: Any) -> Export:
        """Raises CrawlError for an option that is another format's."""
        defaults: dict[str, Any] = {
            option.name: [] if option.repeats else option.default for option in self.options
        }
        for name in options.keys() - defaults.keys():
            raise CrawlError(f"The format {self.name} has no option {Option(name, '').flag}.")
        return Export(crawl, defaults | options, note)

    def stream(
        self, crawl: StoredCrawl, note: Callable[[str], None] = _unheard, **options: Any
    ) -> Iterator[bytes]:
        """The export as one file. Where it cannot be had, the call raises CrawlError, before any byte."""
        if self.write:
            return self.write(self.export(crawl, note, **options))
        return self.zipped_folder(crawl, note, **options)

    def zipped_folder(
        self, crawl: StoredCrawl, note: Callable[[str], None] = _unheard, **options: Any
    ) -> Iterator[bytes]:
        assert self.write_folder
        files = self.write_folder(self.export(crawl, note, **options))
        return zipped((name, content) for name, content in files if content is not None)
