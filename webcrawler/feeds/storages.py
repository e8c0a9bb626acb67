"""Feed storages whose failure ends the crawl. Scrapy would log it for every item, and exit with 0."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage, StdoutFeedStorage

from webcrawler.errors import CrawlError
from webcrawler.parts import part
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor


class _FeedFile(io.BytesIO):
    """Holds what is exported until the store's next commit."""

    def __init__(self, crawler: Crawler, file: io.FileIO, label: str) -> None:
        self._store, self._supervisor = part(crawler, Writer), part(crawler, Supervisor)
        self._file, self._label = file, label
        self._store.before_commit.append(self._before_commit)

    def close(self) -> None:
        if not self.closed:
            self._store.commit()
            self._store.before_commit.remove(self._before_commit)
            self._file.close()
            super().close()

    def _before_commit(self) -> None:
        self._put(self._take())

    def _take(self) -> bytes:
        data = self.getvalue()
        self.truncate(self.seek(0))
        return data

    def _put(self, data: bytes) -> None:
        left = memoryview(data)
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            with suppress(OSError):  # so that no line stays torn
                self._file.truncate(self._file.tell() - len(data) + len(left))
            # From here on nothing is stored, since the feed would miss it.
            self._store.failure = self._store.failure or _cannot_write(self._label, error)
            self._supervisor.fail(self._store.failure)


class _ReplacingFile(_FeedFile):
    """An earlier crawl's feed, which stays as it is until this crawl has got past its start URL."""

    _is_replaced = False

    def _before_commit(self) -> None:
        if self._store.progress.started:
            if not self._is_replaced:
                self._is_replaced = not self._file.truncate(0)
            super()._before_commit()


class _AppendingFile(_FeedFile):
    """What goes into the file is first committed with its pages, so that a resume can finish writing it."""

    has_heading = False  # an earlier run of this crawl wrote a table's

    def _before_commit(self) -> None:
        if not self._store.failure and (data := self._take()):
            self._store.note_feed_tail(self._label, self._file.seek(0, os.SEEK_END), data)
            self._store.after_commit.append(lambda: self._put(data))


def _finish_tail(path: Path, offset: int, tail: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        written = file.read(len(tail))
        file.seek(0, os.SEEK_END)
        # Something else may have appended to the file since.
        file.write(tail[len(written) :] if tail.startswith(written) else tail)


def _rewind(path: Path, tail: tuple[int, bytes] | None, store: Writer) -> bool:
    """A compressor's stream cannot go on, so take back this crawl's part, unless another's comes after it."""
    size, start = path.stat().st_size if path.is_file() else 0, store.session_file.get("feed", str(path))
    if tail and start is not None and start <= size <= tail[0] + len(tail[1]):
        os.truncate(path, start)
        return True
    store.session_file.put("feed", str(path), None if tail else size)
    return not tail


def _cannot_write(label: str, error: OSError) -> CrawlError:
    return CrawlError(f"Cannot write the feed {label}: {error.strerror}.")


class WatchedFileStorage(FileFeedStorage):
    #: Whether it appends to what an earlier run of this crawl wrote.
    goes_on = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        storage, store = cls(uri, feed_options=feed_options), part(crawler, Writer)
        path = Path(storage.path)
        storage.goes_on = store.is_resumed and storage.write_mode == "ab" and path.exists()
        tail = store.feed_tails.pop(storage.path, None) if storage.goes_on else None
        try:
            if storage.write_mode == "ab" and (feed_options or {}).get("postprocessing"):
                storage.goes_on = not _rewind(path, tail, store) and storage.goes_on
            if storage.goes_on and tail:
                _finish_tail(path, *tail)
        except OSError as error:
            raise _cannot_write(storage.path, error) from None
        return storage

    def open(self, spider: Spider) -> IO[bytes]:
        path = Path(self.path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if self.write_mode == "wb" and path.is_file():
                return _ReplacingFile(spider.crawler, io.FileIO(path, "ab"), self.path)
            file = io.FileIO(path, self.write_mode)
        except OSError as error:
            part(spider.crawler, Supervisor).fail(_cannot_write(self.path, error))
            return io.BytesIO()
        if self.write_mode == "ab" and path.is_file():
            appending = _AppendingFile(spider.crawler, file, self.path)
            appending.has_heading = self.goes_on and path.stat().st_size > 0
            return appending
        return _FeedFile(spider.crawler, file, self.path)


class WatchedStdoutStorage(StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        return _FeedFile(
            spider.crawler, io.FileIO(sys.stdout.fileno(), "wb", closefd=False), "on standard output"
        )

    def store(self, file: IO[bytes]) -> None:
        file.close()
