"""`webcrawler mcp`: the crawler as tools for a language model."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from webcrawler.cli.command import Command
from webcrawler.errors import CrawlError


class McpCommand(Command):
    failure_code = 1
    syntax = "[--data DIR] [--allow-private]"
    summary = "Offer crawl, search, extract, audit and diff to a language model"
    details = "An MCP client starts this command, and talks to it on standard input and output."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--data",
            type=Path,
            default="crawls",
            metavar="DIR",
            help="the only folder that the tools read and write (default: %(default)s)",
        )
        parser.add_argument(
            "--allow-private", action="store_true", help="let it crawl this machine and its network"
        )

    def answer(self, opts: argparse.Namespace) -> None:
        if not find_spec("mcp"):
            raise CrawlError("This needs the extra `mcp`. In webcrawler's folder: pip install '.[mcp]'")
        from webcrawler.options.files import expanded
        from webcrawler.service.mcp.server import serve

        if sys.stdin.isatty():
            print(f"{self.details} Ctrl-D ends it.", file=sys.stderr)
        serve(expanded(opts.data), allow_private=opts.allow_private)  # no shell has seen a client's `~`
