"""`webcrawler linkcheck`: crawl a site or a build folder, and audit it, in one command."""

import argparse
import signal
from pathlib import Path

from webcrawler.cli.audit import EXIT_CODES, AuditRequest, add_audit_options
from webcrawler.cli.command import Command
from webcrawler.errors import CrawlError, ResumableError


class LinkcheckCommand(Command):
    syntax = "PATH_OR_URL [options]"
    summary = "Check the links of a site or of a build folder"
    details = EXIT_CODES

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("target", metavar="PATH_OR_URL", help="a folder of HTML files, or a site's URL")
        parser.add_argument(
            "--base-url", metavar="URL", help="where the folder is published: links below it lead into it"
        )
        parser.add_argument(
            "--external", action="store_true", help="also test links to other sites, and their anchors"
        )
        parser.add_argument("--output", type=Path, metavar="FOLDER", help="keep the crawl in this folder")
        add_audit_options(parser)
        for flag, name, what in (
            ("-a", "arguments", "an argument of the crawl, such as within=/docs/"),
            ("-s", "settings", "a setting, such as DOWNLOAD_DELAY=1"),
        ):
            parser.add_argument(
                flag,
                dest=name,
                type=_named_value,
                action="append",
                default=[],
                metavar="NAME=VALUE",
                help=what,
            )

    def answer(self, opts: argparse.Namespace) -> None:
        from tempfile import TemporaryDirectory

        from webcrawler.linkcheck import LinkCheck
        from webcrawler.reports.audit.summary import caveats
        from webcrawler.reports.terminal import note

        request = AuditRequest(opts)
        check = LinkCheck(opts.target, opts.base_url, external=opts.external)
        # A CI system cancels a job with SIGTERM, and the temporary folder must go then too.
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        with TemporaryDirectory(prefix="linkcheck-") as scratch:
            output = opts.output or Path(scratch)
            try:
                check.crawl(output, dict(opts.arguments), dict(opts.settings))
            except KeyboardInterrupt:
                if check.folder or not opts.output:
                    note("This check will start afresh, though: only a site's with --output is resumed.")
                raise
            except ResumableError as error:
                raise (error if opts.output and not check.folder else CrawlError(*error.args)) from None
            with check.open(output) as crawl:
                found = request.audit(crawl, check.folder)
                self.exit_code = found.exit_code(request.fail_on)
                notes = list(caveats(crawl, found))
                if "offsite" in found.unchecked_reasons and not opts.external:
                    notes.append("To test the links to other sites, add --external.")
                request.print(check.as_typed(found), check.heading(crawl), notes)


def _named_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    return name, value
