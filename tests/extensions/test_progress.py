import os
import pty
import termios
import threading
from contextlib import suppress

import pytest

from tests.sites import html
from webcrawler.console import ERASE_LINE

COLUMNS = 24


@pytest.fixture
def on_terminal(cli):
    """Crawl with these descriptors on a terminal, and return what it showed."""

    def crawl(url, descriptors, on_output=lambda shown: None):
        screen, line = pty.openpty()
        termios.tcsetwinsize(line, (24, COLUMNS))
        run = cli.start_crawl(url, preexec_fn=lambda: [os.dup2(line, each) for each in descriptors])
        os.close(line)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):  # Linux's end of file
            while chunk := output.read(4096):
                shown += chunk
                on_output(shown)
        run.wait()
        return shown.decode()

    return crawl


def test_a_live_line_fits_the_terminal_and_makes_way_for_the_summary(serve, on_terminal):
    seen = threading.Event()
    site = serve({"/": html("/slow"), "/slow": lambda _: seen.wait(20) and html()})
    shown = on_terminal(site.url(), [2], lambda shown: b"1 page" in shown and seen.set())
    *live, summary = shown.split(ERASE_LINE)
    assert any("1 page " in line for line in live)
    assert max(map(len, live)) == COLUMNS - 1
    assert summary.startswith("Crawled 2 pages")


def test_there_is_none_where_the_visit_log_fills_the_terminal(serve, on_terminal):
    shown = on_terminal(serve({"/": html(delay=0.5)}).url(), [1, 2])
    assert shown.startswith("Visitor: Visiting")
    assert ERASE_LINE not in shown
