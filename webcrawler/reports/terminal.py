"""Printing an answer for people. Whatever comes from a page goes through `plain`."""

import sys

from rich.console import Console
from rich.text import Text

from webcrawler.store.lock import is_being_crawled
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.harmless import for_terminal
from webcrawler.wording import counted


class AnswerConsole(Console):
    """Standard output. It breaks no line by itself, so that a URL can be clicked and copied."""

    def __init__(self) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=True)

    def on_broken_pipe(self) -> None:
        """Leave it to the command: rich would exit with 1."""
        raise BrokenPipeError


def plain(text: str, style: str = "") -> Text:
    return Text(for_terminal(text), style)


def note(line: str) -> None:
    """A remark on the answer. It goes to standard error, so that it never lands in a file of data."""
    print(for_terminal(line), file=sys.stderr)


def warn_if_unfinished(crawl: StoredCrawl) -> None:
    if not crawl.progress.concluded:
        state = "is still running" if is_being_crawled(crawl.folder) else "was interrupted"
        note(f"The crawl {state}: this covers its first {counted(crawl.progress.pages, 'page')}.")
