"""Interrupting a crawl that has run out of memory."""

import logging
from typing import Self

from scrapy.crawler import Crawler

from webcrawler.errors import ResumableError
from webcrawler.parts import part
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor


class OutOfMemory(logging.Handler):
    """Scrapy and asyncio log a MemoryError and go on, to wait for ever for the work that it broke off."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(logging.ERROR)
        self._store, self._supervisor = part(crawler, Writer), part(crawler, Supervisor)
        self._failure = ResumableError(
            "This machine ran out of memory: a lower CONCURRENT_REQUESTS or DOWNLOAD_MAXSIZE needs less."
        )
        logging.root.addHandler(self)
        self._supervisor.callback(logging.root.removeHandler, self)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and isinstance(record.exc_info[1], MemoryError):
            # What is in hand may be half done, so the last commit stays the last.
            self._store.failure = self._store.failure or self._failure
            self._supervisor.fail(self._failure)
