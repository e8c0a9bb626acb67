"""`webcrawler export`."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from webcrawler.cli.command import FolderCommand
from webcrawler.errors import CrawlError

if TYPE_CHECKING:
    from webcrawler.reports.exports.format import Option


class ExportCommand(FolderCommand):
    syntax = "FOLDER FORMAT [-o FILE | -o DIR/] [options]"
    summary = "Export a stored crawl as CSV, Markdown, a sitemap and more"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from webcrawler.reports.exports import FORMATS

        super().add_options(parser)
        width = max(map(len, FORMATS))
        parser.epilog = "formats:\n" + "\n".join(
            f"  {name:{width}}  {FORMATS[name].help}" for name in FORMATS
        )
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.add_argument("format", nargs="?", type=str.lower, metavar="FORMAT", help="one of those below")
        parser.add_argument(
            "-o", "--output", metavar="PATH", help="a file, or DIR/ (default: standard output)"
        )
        parser.add_argument("--json", action="store_true", help="refuse a format that is not JSON")
        # Formats may share an option, and each reads the value in its own way: here it stays as typed.
        self._options = {option.name: option for each in FORMATS.values() for option in each.options}
        for name, option in self._options.items():
            takers = [each.name for each in FORMATS.values() if any(o.name == name for o in each.options)]
            kind: dict[str, Any] = {"action": "append", "metavar": option.metavar}
            parser.add_argument(
                option.flag,
                default=argparse.SUPPRESS,
                help=f"{', '.join(takers)}: {option.help}".replace("%", "%%"),
                **(kind if option.metavar else {"action": "store_true"}),
            )

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports import terminal
        from webcrawler.reports.exports import FORMATS, save
        from webcrawler.store.reader import open_crawl

        with open_crawl(opts.folder) as crawl:
            if not (format := FORMATS.get(opts.format)):
                problem = f"There is no format {opts.format}." if opts.format else "Name a format."
                raise CrawlError(f"{problem} Choose from: {', '.join(FORMATS)}.")
            if opts.json and not format.is_json:
                names = ", ".join(name for name in FORMATS if FORMATS[name].is_json)
                raise CrawlError(f"{format.name} is not JSON. These are: {names}.")
            declared = self._options | {option.name: option for option in format.options}
            options = {name: _value(declared[name], v) for name, v in vars(opts).items() if name in declared}
            if opts.output not in (None, "-"):
                save(crawl, format.name, opts.output, terminal.note, **options)
            elif format.write:
                sys.stdout.buffer.writelines(format.stream(crawl, terminal.note, **options))
            else:
                raise CrawlError(f"{format.name} is a folder of files. Say where to write it: -o DIR/")
            terminal.warn_if_unfinished(crawl)


def _value(option: "Option", typed: list[str] | bool) -> object:
    if isinstance(typed, bool):
        return typed
    try:
        values = [option.parse(each) for each in typed]
    except ValueError as error:
        raise CrawlError(f"{option.flag}: {str(error).rstrip('.')}.") from None
    return values if option.repeats else values[-1]
