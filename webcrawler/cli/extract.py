"""`webcrawler extract`: fields from a stored crawl, as a table."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from webcrawler.cli.command import FolderCommand
from webcrawler.cli.page_options import add_url_options, page_filter
from webcrawler.errors import CrawlError

if TYPE_CHECKING:
    from webcrawler.reports.data_table import Table
    from webcrawler.store.reader import StoredCrawl


class ExtractCommand(FolderCommand):
    syntax = "FOLDER --select JSON [--each CSS] | --extractors FILE [--match REGEX] [-o FILE]"
    summary = "Get fields out of a stored crawl's pages, as a table"
    details = "Selectors are CSS or XPath, as Scrapy means them. Nothing is fetched."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "--select", action="append", metavar="JSON", help='such as {"price": ".price::text"}, or @FILE'
        )
        source.add_argument(
            "--extractors",
            action="append",
            metavar="FILE",
            help=".py files of Extractor classes, or their dotted paths, with commas",
        )
        parser.add_argument("--each", metavar="CSS", help="a row for each such element; may be XPath")
        add_url_options(parser)
        parser.add_argument(
            "-o", "--output", metavar="FILE", help="a .csv, .jsonl or .json file (default: standard output)"
        )
        printed = parser.add_mutually_exclusive_group()
        for name, what in ("csv", "CSV"), ("json", "one JSON array"):
            printed.add_argument(
                f"--{name}", dest="ending", action="store_const", const=f".{name}", help=f"write {what}"
            )

    def check_options(self, leftovers: list[str], opts: argparse.Namespace) -> None:
        super().check_options(leftovers, opts)
        if opts.each is not None and not opts.select:
            self.refuse("--each goes with --select")
        if len(opts.select or ()) > 1:
            self.refuse('give all fields in one --select, such as {"name": "h1::text", "price": "b::text"}')

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports import terminal
        from webcrawler.reports.data_table import WRITERS
        from webcrawler.reports.files import is_replaceable, write_atomically
        from webcrawler.store.reader import open_crawl

        path = None if opts.output in (None, "-") else Path(opts.output)
        if path and (path.is_dir() or opts.output.endswith("/") or not path.parent.is_dir()):
            raise CrawlError(f"Bad -o: {opts.output} is not a file's name in a folder that exists.")
        ending = (path.suffix.lower() if path else "") or opts.ending or ".jsonl"
        if ending not in WRITERS:
            raise CrawlError(f"Bad -o: {path} ends with {ending}. Choose .csv, .jsonl or .json.")
        if opts.ending not in (None, ending):
            raise CrawlError(f"Bad -o: {path} ends with {ending}, and --{opts.ending[1:]} says otherwise.")

        with open_crawl(opts.folder) as crawl:
            chunks = WRITERS[ending](_table(crawl, opts))
            if path:
                write_atomically(path, chunks)
            else:
                sys.stdout.buffer.writelines(chunks)
            if path and is_replaceable(path):
                terminal.note(f"Wrote {path}.")
            terminal.warn_if_unfinished(crawl)


def _table(crawl: "StoredCrawl", opts: argparse.Namespace) -> "Table":
    from webcrawler.reports import terminal
    from webcrawler.reports.extracting import select

    wanted = page_filter(opts)
    if opts.select:
        return select(crawl, opts.select[0], opts.each, wanted, terminal.note)

    from webcrawler.extract.offline import run_extractors
    from webcrawler.options.arguments import Options

    names = [name for each in opts.extractors for name in Options.parse({"extractors": each}).extractors]
    if not names:
        raise CrawlError("Bad --extractors: name a .py file or a dotted path.")
    return run_extractors(crawl, list(dict.fromkeys(names)), wanted, terminal.note)
