"""`webcrawler audit`: what is wrong with a crawled site. `linkcheck` shares its options and its answer."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from webcrawler.cli.command import FolderCommand
from webcrawler.errors import CrawlError

if TYPE_CHECKING:
    from webcrawler.reports.audit import Audit
    from webcrawler.reports.audit.survey import Folder
    from webcrawler.store.reader import StoredCrawl

EXIT_CODES = (
    "Exits with 1 for a finding of a --fail-on kind, "
    "else with 2 if the crawl was cut short, and with 3 if it cannot answer."
)
FORMAT_NAMES = ("text", "json", "sarif", "junit", "csv", "markdown", "github")


class AuditCommand(FolderCommand):
    syntax = "FOLDER [options]"
    summary = "List a stored crawl's broken links and other faults"
    details = EXIT_CODES

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_audit_options(parser)

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.reports.audit.summary import caveats
        from webcrawler.store.reader import open_crawl
        from webcrawler.wording import counted
        from webcrawler.workers.rereading import worker_ready_for

        request = AuditRequest(opts)
        with open_crawl(opts.folder) as crawl, worker_ready_for(crawl, "webcrawler.reports.audit"):
            found = request.audit(crawl)
            self.exit_code = found.exit_code(request.fail_on)
            heading = f"Audit of {found.site}: {counted(crawl.progress.pages, 'page')}"
            request.print(found, heading, list(caveats(crawl, found)))


def add_audit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checks",
        action="append",
        metavar="NAMES",
        help="what to look for, with commas: all, default, kinds of finding, "
        "or the groups links, content, indexing, security and speed",
    )
    parser.add_argument(
        "--fail-on",
        action="append",
        metavar="NAMES",
        help="the groups or kinds that give exit code 1, or all, or none "
        "(default: broken_link,broken_anchor,redirect_loop)",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="REGEX",
        help="leave out the URLs that contain this (may be repeated)",
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help="fail only on findings that this earlier --json lacks"
    )
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument(
        "--format", type=str.lower, choices=FORMAT_NAMES, help="what to print (default: text)"
    )
    formats.add_argument(
        "--json", action="store_const", const="json", dest="format", help="print every finding as JSON"
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a report to this file")


class AuditRequest:
    """The options, checked before any work is done. Raises CrawlError."""

    def __init__(self, opts: argparse.Namespace) -> None:
        from webcrawler.options.patterns import url_pattern
        from webcrawler.reports.audit import CHECKS, DEFAULT_KINDS, FAILING_KINDS, parse_kinds

        asked = ",".join(opts.checks or ["default"])
        self._kinds = parse_kinds(asked, "--checks", all=CHECKS, default=DEFAULT_KINDS)
        self.fail_on = set(FAILING_KINDS)
        if opts.fail_on:
            self.fail_on = parse_kinds(",".join(opts.fail_on), "--fail-on", all=self._kinds, none=())
            self._kinds |= self.fail_on  # or else the build would pass on a check that never ran
        self._reported_kinds = set(CHECKS) if opts.html and not opts.checks else self._kinds
        self._ignore = [url_pattern(text, "--ignore") for text in opts.ignore]
        self._format, self._html = opts.format, opts.html
        if opts.html and (opts.html.is_dir() or not opts.html.parent.is_dir()):
            raise CrawlError(f"Bad --html: {opts.html} is not a file's name in a folder that exists.")
        self._baseline = None
        if opts.baseline:
            from webcrawler.reports.audit.baseline import Baseline

            self._baseline = Baseline.read(opts.baseline)

    def audit(self, crawl: "StoredCrawl", folder: "Folder | None" = None) -> "Audit":
        """This also writes the HTML report."""
        from webcrawler.reports.audit import audit

        found = audit(crawl, self._ignore, self._reported_kinds, folder)
        if self._baseline:
            self._baseline.mark(found)
        if self._html:
            from webcrawler.reports.audit.html import html_report
            from webcrawler.reports.files import write_atomically

            write_atomically(self._html, html_report(crawl, found, str(folder.root) if folder else ""))
        return found.only(self._kinds)

    def print(self, found: "Audit", heading: str, caveats: list[str]) -> None:
        if self._format in (None, "text"):
            from webcrawler.reports.audit.terminal import print_audit

            print_audit(found, heading, caveats, self._html)
        else:
            from webcrawler.reports.audit.formats import FORMATS, Report

            sys.stdout.buffer.writelines(FORMATS[self._format](Report(found, caveats, self.fail_on)))
