"""Reports that parse every page, each run in a process of its own, where it cannot hold up the status."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import TypeVar, cast

from webcrawler.errors import CrawlError
from webcrawler.service.processes import start_module
from webcrawler.store.reader import StoredCrawl, open_crawl

Answer = TypeVar("Answer")


def ask_apart(ask: Callable[[StoredCrawl], Answer], crawl: StoredCrawl) -> Answer:
    """What `ask`, a module's own function, makes of the folder's newest crawl. Raises CrawlError."""
    with start_module(__name__, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        pickle.dump((ask, crawl.folder), process.stdin)
        process.stdin.flush()
        try:
            answer = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise CrawlError("The report's process ended before it had an answer. Try again.") from None
    if isinstance(answer, CrawlError):
        raise answer
    return cast("Answer", answer)


def _end_with_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    ask, folder = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_input, daemon=True).start()
    try:
        with open_crawl(folder) as crawl:
            answer = ask(crawl)
    except CrawlError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    main()
