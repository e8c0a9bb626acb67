"""`webcrawler diff`."""

import argparse
import sys

from webcrawler.cli.command import FolderCommand
from webcrawler.cli.page_options import add_page_options, page_filter


class DiffCommand(FolderCommand):
    syntax = "FOLDER [--text] [--from N] [--to N] [--all] [--json] [options]"
    summary = "Show what changed between two of a folder's crawls"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--text", action="store_true", help="show the lines that changed")
        parser.add_argument("--list", action="store_true", help="list the folder's crawls with their numbers")
        older = "the older crawl (default: the one before, passing over a limited one)"
        parser.add_argument("--from", dest="old", type=int, metavar="N", help=older)
        parser.add_argument(
            "--to", dest="new", type=int, metavar="N", help="the newer crawl (default: the last)"
        )
        parser.add_argument("--all", action="store_true", help="list every change, not a few of each kind")
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_page_options(parser, "noindex pages among those whose text changed")

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports import terminal
        from webcrawler.reports.baseline import crawl_numbered, crawls_as_json
        from webcrawler.reports.diff import diff
        from webcrawler.reports.diff_printing import notes, print_crawls, print_diff
        from webcrawler.store.reader import open_crawl

        wanted = page_filter(opts)
        with open_crawl(opts.folder) as latest:
            if opts.list:
                sys.stdout.buffer.write(crawls_as_json(latest)) if opts.json else print_crawls(latest)
                return
            new = latest if opts.new is None else crawl_numbered(latest, opts.new)
            changes = diff(new, None if opts.old is None else crawl_numbered(latest, opts.old), wanted)
            terminal.warn_if_unfinished(new)
            if opts.json:
                sys.stdout.buffer.writelines(changes.json(with_text=opts.text))
                for note in notes(changes, with_text=opts.text):
                    terminal.note(note)
            else:
                print_diff(changes, in_full=opts.all, with_text=opts.text)
