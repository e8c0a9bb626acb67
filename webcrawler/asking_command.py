"""What the commands that ask a stored crawl have in common."""

import argparse
import io
import os
import signal
import sys
from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import NoReturn

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from webcrawler.errors import CrawlError
from webcrawler.web.harmless import for_terminal

# Apart from audit's 1 and 2, so that a site's CI can tell "could not ask" from an answer.
CANNOT_ANSWER = 3


class AskingCommand(ScrapyCommand):
    """Takes the crawl folder and no Scrapy options, starts no engine, and turns a failure into one line."""

    requires_crawler_process = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "folder", type=Path, metavar="FOLDER", help="a crawl's folder, such as crawls/HOST"
        )
        parser.set_defaults(profile=None)
        # Scrapy makes the parser, and argparse's own exit code for a mistake is audit's 2.
        parser.error = partial(_refuse, parser)  # type: ignore[method-assign]

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise UsageError(f"unrecognized arguments: {' '.join(args)}")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            self.answer(opts)
            sys.stdout.flush()
        except CrawlError as error:
            self._fail(str(error))
        except KeyboardInterrupt:
            self.exitcode = 128 + signal.SIGINT
        except OSError as error:
            # Python would try to write the same bytes again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # as with `| head`
                self._fail(f"Cannot write the answer: {error.strerror or error}.")

    def _fail(self, cause: str) -> None:
        print(for_terminal(cause), file=sys.stderr)
        self.exitcode = CANNOT_ANSWER

    @abstractmethod
    def answer(self, opts: argparse.Namespace) -> None:
        """Print the answer. Import what it needs in here: every command's module is loaded on every run."""


def _refuse(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    usage = parser.usage or ""
    parser.exit(CANNOT_ANSWER, for_terminal(f"{message[:1].upper()}{message[1:]}. Usage: {usage}") + "\n")
