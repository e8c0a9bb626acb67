"""`scrapy serve`: the keyword service and its web interface."""

import argparse
import sys
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from webcrawler.errors import CrawlError
from webcrawler.web.harmless import for_terminal


class Command(ScrapyCommand):
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "Start the keyword service and its web interface"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8080, help="0 is any free one (default: %(default)s)")
        parser.add_argument(
            "--data", type=Path, default="crawls", help="the folder of crawls (default: %(default)s)"
        )
        parser.add_argument(
            "--name", action="append", default=[], help="another host name to answer to (may be repeated)"
        )
        parser.set_defaults(profile=None)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise UsageError(f"unrecognized arguments: {for_terminal(' '.join(args))}")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from webcrawler.service.server import serve

        try:
            serve(opts.host, opts.port, opts.data, opts.name)
        except CrawlError as error:
            print(for_terminal(str(error)), file=sys.stderr)
            self.exitcode = 1
