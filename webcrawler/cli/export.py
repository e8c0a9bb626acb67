"""`webcrawler export`."""

import argparse
import sys
from pathlib import Path

from webcrawler.cli.command import FolderCommand
from webcrawler.errors import CrawlError
from webcrawler.wording import counted

FORMATS_HELP = """\
  pages     CSV: each page, with click depth, inlinks and PageRank
  links     CSV: each link, with its text
  skipped   CSV: each URL that was not fetched, and why
  graphml   the link graph, for Gephi or networkx
  sitemap   sitemaps.org XML of the indexable pages
  markdown  JSON Lines: each page's main content
  result    the crawl's result.json
  site-map  the crawl's site-map.json
  keywords  the crawl's keywords.json"""


class ExportCommand(FolderCommand):
    syntax = "FOLDER FORMAT [-o FILE]"
    summary = "Export a stored crawl as CSV, GraphML, a sitemap, Markdown or JSON"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.epilog = f"Formats:\n{FORMATS_HELP}"
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.add_argument("format", nargs="?", type=str.lower, metavar="FORMAT", help="one of those below")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--json", action="store_true", help="refuse a format that is not JSON")

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports import exports, terminal
        from webcrawler.reports.files import is_replaceable
        from webcrawler.store.reader import open_crawl

        with open_crawl(opts.folder) as crawl:
            if opts.format not in exports.FORMATS:
                problem = f"There is no format {opts.format}." if opts.format else "Name a format."
                raise CrawlError(f"{problem} Choose from: {', '.join(exports.FORMATS)}.")
            if opts.json and opts.format not in exports.JSON_FORMATS:
                raise CrawlError(f"{opts.format} is not JSON. These are: {', '.join(exports.JSON_FORMATS)}.")
            if opts.output in (None, Path("-")):
                sys.stdout.buffer.writelines(exports.FORMATS[opts.format].stream(crawl))
            else:
                *parts, file = exports.save(crawl, opts.format, opts.output)
                if parts:
                    terminal.note(f"Wrote the index {file} and {counted(len(parts), 'part')} beside it.")
                elif is_replaceable(file):
                    terminal.note(f"Wrote {file}.")
            terminal.warn_if_unfinished(crawl)
