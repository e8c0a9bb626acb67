"""What the commands that ask a stored crawl have in common."""

import argparse
import os
import sys
from abc import abstractmethod
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from webcrawler.errors import CrawlError
from webcrawler.web.harmless import for_terminal

# Apart from audit's 1 and 2, so that a site's CI can tell "could not ask" from an answer.
CANNOT_ANSWER = 3


class AskingCommand(ScrapyCommand):
    """Takes the crawl folder and no Scrapy options, starts no engine, and turns a CrawlError into one line."""

    requires_crawler_process = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "folder", type=Path, metavar="FOLDER", help="a crawl's folder, such as crawls/HOST"
        )
        parser.set_defaults(profile=None)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise UsageError(f"unrecognized arguments: {for_terminal(' '.join(args))}")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            self.answer(opts)
            sys.stdout.flush()
        except CrawlError as error:
            print(for_terminal(str(error)), file=sys.stderr)
            self.exitcode = CANNOT_ANSWER
        except BrokenPipeError:  # as with `| head`; Python would meet it again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    @abstractmethod
    def answer(self, opts: argparse.Namespace) -> None:
        """Print the answer. Import what it needs in here: every command's module is loaded on every run."""
