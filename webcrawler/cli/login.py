"""`webcrawler login`: signing in by hand, for single sign-on and second factors."""

import argparse
import json
import os
import shlex
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

from webcrawler.cli.command import Command
from webcrawler.errors import CrawlError
from webcrawler.web import urls
from webcrawler.wording import counted


class LoginCommand(Command):
    failure_code = 1
    syntax = "URL -o FILE"
    summary = "Sign in with a browser, and save the session for a crawl"
    details = "Give the file to a crawl as -a cookies=FILE. Only you can read it."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("url", metavar="URL", help="the site, or its sign-in page")
        parser.add_argument(
            "-o", "--output", type=Path, metavar="FILE", required=True, help="where to save it"
        )

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.browser.window import sign_in_by_hand

        if not (url := urls.parse_typed(opts.url)):
            raise CrawlError("Bad URL: expected an http or https URL, such as https://example.com/.")
        path: Path = opts.output.expanduser()
        if path.exists() and not path.is_file():
            raise CrawlError(f"Cannot write {path}: it is no file.")
        try:
            # Made first, so that nobody signs in for nothing. It is its owner's alone from the start.
            with NamedTemporaryFile("w", dir=path.parent, prefix=".login-", delete=False) as file:
                try:
                    state = sign_in_by_hand(url, lambda text: print(text, file=sys.stderr))
                    json.dump(state, file, indent=2)
                    file.flush()
                    Path(file.name).replace(path)
                finally:
                    Path(file.name).unlink(missing_ok=True)
        except OSError as error:
            raise CrawlError(f"Cannot write {path}: {error.strerror}.") from None
        argument = shlex.quote(f"cookies={os.fspath(path)}")
        print(f"Saved {counted(len(state['cookies']), 'cookie')}. Crawl with -a {argument}")
