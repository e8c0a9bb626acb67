"""What the commands that need no Scrapy have in common."""

import argparse
import io
import os
import signal
import sys
from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import NoReturn

from webcrawler.errors import CrawlError
from webcrawler.web.harmless import for_terminal

# Apart from audit's 1 and 2, so that a site's CI can tell "could not ask" from an answer.
CANNOT_ANSWER = 3


class Command(ABC):
    """Turns a failure into one line and an exit code."""

    syntax = "[options]"
    summary: str
    details = ""
    failure_code = CANNOT_ANSWER
    exit_code = 0

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        # Scrapy may have made the parser, and argparse's own exit code for a mistake is audit's 2.
        self.refuse = parser.error = partial(_refuse, parser)  # type: ignore[method-assign]

    def as_arguments(self, words: list[str]) -> list[str]:
        """What the parser is to read, of what was typed."""
        return words

    def check_options(self, leftovers: list[str], opts: argparse.Namespace) -> None:
        if leftovers:
            self.refuse(f"unrecognized arguments: {' '.join(leftovers)}")

    def run(self, leftovers: list[str], opts: argparse.Namespace) -> int:
        self.check_options(leftovers, opts)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            self.answer(opts)
            sys.stdout.flush()
        except CrawlError as error:
            self._fail(str(error))
        except KeyboardInterrupt:
            self.exit_code = 128 + signal.SIGINT
        except OSError as error:
            # Python would try to write the same bytes again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # as with `| head`
                self._fail(f"Cannot write the answer: {error.strerror or error}.")
        return self.exit_code

    def _fail(self, cause: str) -> None:
        print(for_terminal(cause), file=sys.stderr)
        self.exit_code = self.failure_code

    @abstractmethod
    def answer(self, opts: argparse.Namespace) -> None:
        """Do the work. Import what it needs in here: `scrapy` loads every command's module on every run."""


class FolderCommand(Command):
    """Asks a stored crawl."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "folder", type=Path, metavar="FOLDER", help="a crawl's folder, such as crawls/HOST"
        )


def _refuse(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    usage = parser.usage or ""
    parser.exit(CANNOT_ANSWER, for_terminal(f"{message[:1].upper()}{message[1:]}. Usage: {usage}") + "\n")
