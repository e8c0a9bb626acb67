"""Feed storages whose failure ends the crawl. Scrapy would log it for every item, and exit with 0."""

import io
import os
import sys
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage, StdoutFeedStorage

from webcrawler.errors import CrawlError
from webcrawler.parts import part
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor


class _WatchedFile(io.FileIO):
    supervisor: Supervisor
    store: Writer
    label: str

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # An appending feed is not filled again, so nothing more may be stored.
            self.store.failure = self.store.failure or _cannot_write(self.label, error)
            self.supervisor.fail(self.store.failure)
            return len(data)


class _ReplacingFile(_WatchedFile):
    """An earlier crawl's feed, which stays as it is until this crawl has got past its start URL."""

    def __init__(self, path: str) -> None:
        super().__init__(path, "ab")
        self._held: bytes | None = b""

    def write(self, data: Any) -> int:
        if self._held is None:
            return super().write(data)
        self._held += data
        self._replace_if_started()
        return len(data)

    def close(self) -> None:
        self._replace_if_started()
        super().close()

    def _replace_if_started(self) -> None:
        if self._held is not None and self.store.progress.started:
            held, self._held = self._held, None
            self.truncate(0)
            while held:
                held = held[self.write(held) :]


def _cannot_write(label: str, error: OSError) -> CrawlError:
    return CrawlError(f"Cannot write the feed {label}: {error.strerror}.")


def _watched(file: _WatchedFile, label: str, spider: Spider) -> IO[bytes]:
    file.supervisor, file.store = part(spider.crawler, Supervisor), part(spider.crawler, Writer)
    file.label = label
    buffered = io.BufferedWriter(file, buffer_size=1 << 18)
    # Feeds first: one that appends must hold every page that is stored.
    file.store.before_commit.append(lambda: None if buffered.closed else buffered.flush())
    return buffered


class WatchedFileStorage(FileFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        try:
            path = Path(self.path)
            path.parent.mkdir(parents=True, exist_ok=True)
            replaces = self.write_mode == "wb" and path.is_file()
            file = _ReplacingFile(self.path) if replaces else _WatchedFile(self.path, self.write_mode)
        except OSError as error:
            part(spider.crawler, Supervisor).fail(_cannot_write(self.path, error))
            file = _WatchedFile(os.devnull, "wb")
        return _watched(file, self.path, spider)


class WatchedStdoutStorage(StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        return _watched(_WatchedFile(sys.stdout.fileno(), "wb", closefd=False), "on standard output", spider)

    def store(self, file: IO[bytes]) -> None:
        file.flush()
