"""`webcrawler search`."""

import argparse
import sys
from collections.abc import Iterable
from itertools import takewhile

from webcrawler.cli.command import FolderCommand
from webcrawler.cli.page_options import add_page_options, page_filter
from webcrawler.wording import counted

_HITS_FOR_PEOPLE = 10
_HITS_FOR_PROGRAMS = 100


class SearchCommand(FolderCommand):
    syntax = "FOLDER QUERY [--limit N] [--json] [options]"
    summary = "Search the text of a stored crawl"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "query",
            nargs="*",
            metavar="QUERY",
            help='words, "a phrase", a prefix*, this OR that, -not, title:word, url:word',
        )
        parser.add_argument(
            "--limit",
            type=int,
            metavar="N",
            help=f"most hits, 0 for all (default: {_HITS_FOR_PEOPLE}, or {_HITS_FOR_PROGRAMS} with --json)",
        )
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_page_options(parser, "noindex pages, error pages and duplicates")

    def as_arguments(self, words: list[str]) -> list[str]:
        # To argparse, `-hot` would be `-h` with a value. With a space before it, it is a word like any other.
        return [f" {word}" if word.startswith("-h") and word != "-h" else word for word in words]

    def check_options(self, leftovers: list[str], opts: argparse.Namespace) -> None:
        # argparse leaves over the words that follow an option, and a word such as `-Xmx`.
        super().check_options(
            [word for word in takewhile("--".__ne__, leftovers) if word.startswith("--")], opts
        )
        opts.query += [word for word in leftovers if word != "--"]
        if not opts.query:
            self.refuse("say what to search for")
        if opts.limit is None:
            opts.limit = _HITS_FOR_PROGRAMS if opts.json else _HITS_FOR_PEOPLE
        if opts.limit < 0:
            self.refuse("--limit takes a number from 0 up")

    def answer(self, opts: argparse.Namespace) -> None:
        import orjson

        from webcrawler.reports import terminal
        from webcrawler.reports.search import search
        from webcrawler.store.reader import open_crawl

        query, wanted = " ".join(map(str.strip, opts.query)), page_filter(opts)
        with open_crawl(opts.folder) as crawl:
            found = search(crawl, query, opts.limit or None, watch=_with_progress_bar, pages=wanted)
            terminal.warn_if_unfinished(crawl)
        if opts.json:
            hits = [hit.json() for hit in found.hits]
            sys.stdout.buffer.write(orjson.dumps(hits, option=orjson.OPT_INDENT_2) + b"\n")
            if left_out := found.left_out.sentence():
                terminal.note(left_out)
        else:
            from webcrawler.reports.search.printing import print_found

            print_found(found, query)


def _with_progress_bar(pages: list[int]) -> Iterable[int]:
    if not sys.stderr.isatty():
        return pages
    from rich.console import Console
    from rich.progress import track

    return track(
        pages, f"Indexing {counted(len(pages), 'page')}", console=Console(stderr=True), transient=True
    )
