"""`webcrawler diff`."""

import argparse
import sys

from webcrawler.cli.command import FolderCommand


class DiffCommand(FolderCommand):
    syntax = "FOLDER [--all] [--json]"
    summary = "Show what changed between a folder's last two crawls"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--all", action="store_true", help="list every change, not a few of each kind")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports import terminal
        from webcrawler.reports.diff import diff
        from webcrawler.reports.diff_printing import print_diff
        from webcrawler.store.reader import open_crawl

        with open_crawl(opts.folder) as crawl:
            changes = diff(crawl)
            terminal.warn_if_unfinished(crawl)
        if opts.json:
            sys.stdout.buffer.writelines(changes.json())
        else:
            print_diff(changes, in_full=opts.all)
