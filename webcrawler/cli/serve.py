"""`webcrawler serve`: the keyword service and its web interface."""

import argparse
from pathlib import Path

from webcrawler.cli.command import Command


class ServeCommand(Command):
    failure_code = 1
    summary = "Start the keyword service and its web interface"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8080, help="0 is any free one (default: %(default)s)")
        parser.add_argument(
            "--data", type=Path, default="crawls", help="the folder of crawls (default: %(default)s)"
        )
        parser.add_argument(
            "--jobs", type=int, default=3, help="how many sites are crawled at once (default: %(default)s)"
        )
        parser.add_argument(
            "--name", action="append", default=[], help="another host name to answer to (may be repeated)"
        )

    def answer(self, opts: argparse.Namespace) -> None:
        from webcrawler.service.server import serve

        serve(opts.host, opts.port, opts.data, opts.name, opts.jobs)
