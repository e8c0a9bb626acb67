"""Where a crawl's words for people go."""

import logging
import os
import sys
from typing import TextIO

from scrapy.settings import BaseSettings

from webcrawler.process import fill_closed_streams
from webcrawler.web.harmless import for_terminal

logger = logging.getLogger("webcrawler")

ERASE_LINE = "\r\x1b[K"
_STDOUT_URIS = ("stdout:", "/dev/stdout")


class Console:
    """Standard output and standard error, or, for a scrapyd job, the job's log."""

    def __init__(self, settings: BaseSettings, *, is_scrapyd_job: bool) -> None:
        fill_closed_streams()
        self._to_log = is_scrapyd_job
        if is_scrapyd_job and (settings.getpriority("LOG_LEVEL") or 0) <= 20:  # ours, not the job's own
            settings.set("LOG_LEVEL", "INFO", "spider")
        feed_has_stdout = any(str(uri).startswith(_STDOUT_URIS) for uri in settings.getdict("FEEDS"))
        self._visits: TextIO | None = sys.stderr if feed_has_stdout else sys.stdout
        visits_fill_terminal = settings["VISIT_LOG"] != "off" and self._visits.isatty()
        feed_fills_terminal = feed_has_stdout and sys.stdout.isatty()
        self.has_live_line = sys.stderr.isatty() and not (
            is_scrapyd_job or visits_fill_terminal or feed_fills_terminal
        )

    def say(self, *lines: str) -> None:
        text = "\n".join(map(for_terminal, lines))
        if self._to_log:
            logger.info("%s", text)
        else:
            print(ERASE_LINE * self.has_live_line + text, file=sys.stderr, flush=True)

    def show_live_line(self, line: str) -> None:
        if self.has_live_line:
            # A line that wraps could not be erased. Standard output may be a file, and have no width.
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(ERASE_LINE + for_terminal(line)[: width - 1], end="", file=sys.stderr, flush=True)

    def write_visits(self, text: str) -> None:
        """Whole lines of the visit log. The crawl goes on if its reader, such as `head`, leaves."""
        if self._to_log:
            logger.info("Visits:\n%s", text.rstrip("\n"))
        elif self._visits:
            try:
                self._visits.write(text)
                self._visits.flush()
            except OSError:
                # Python would try the same bytes again as it exits, and change the exit code.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._visits.fileno())
                self._visits = None
