"""`webcrawler audit`: what is wrong with a crawled site."""

import argparse
import re
import sys
from pathlib import Path

from webcrawler.cli.command import FolderCommand
from webcrawler.errors import CrawlError


class AuditCommand(FolderCommand):
    syntax = "FOLDER [options]"
    summary = "List a stored crawl's broken links and other faults"
    details = (
        "Exits with 1 for a finding of a --fail-on kind, "
        "else with 2 if the crawl was cut short, and with 3 if it cannot answer."
    )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print every finding as JSON")
        parser.add_argument("--html", type=Path, metavar="FILE", help="also write a report to this file")
        parser.add_argument(
            "--fail-on",
            action="append",
            metavar="KINDS",
            help="kinds of finding, with commas, or all, or none "
            "(default: broken_link,broken_anchor,redirect_loop)",
        )
        parser.add_argument(
            "--ignore",
            action="append",
            default=[],
            metavar="REGEX",
            help="leave out the URLs that contain this (may be repeated)",
        )

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports.audit import ERRORS, audit, parse_kinds
        from webcrawler.reports.files import write_atomically
        from webcrawler.store.reader import open_crawl

        fail_on = parse_kinds(",".join(opts.fail_on)) if opts.fail_on else ERRORS
        ignore = list(map(_pattern, opts.ignore))
        if opts.html and (opts.html.is_dir() or not opts.html.parent.is_dir()):
            raise CrawlError(f"Bad --html: {opts.html} is not a file's name in a folder that exists.")
        with open_crawl(opts.folder) as crawl:
            found = audit(crawl, ignore)
            self.exit_code = found.exit_code(fail_on)
            if opts.html:
                from webcrawler.reports.audit.html import html_report

                write_atomically(opts.html, html_report(crawl, found))
            if opts.json:
                sys.stdout.buffer.writelines(found.as_json())
            else:
                from webcrawler.reports.audit.terminal import print_audit

                print_audit(crawl, found, opts.html)


def _pattern(text: str) -> re.Pattern[str]:
    if not text:  # as from a CI variable that is not set
        raise CrawlError("Bad --ignore: it is empty, which would ignore everything.")
    try:
        return re.compile(text)
    except (re.error, OverflowError) as error:
        raise CrawlError(f"Bad --ignore: {text} is not a regular expression ({error}).") from None
