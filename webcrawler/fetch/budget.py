"""Bounds the memory that large bodies take, while they arrive and until the crawl is done with them."""

import asyncio
import weakref
from contextlib import suppress
from itertools import islice

LARGE_BYTES = 256 * 1024  # a smaller body is not counted, and never waits

_BUDGET_BYTES = 48 * 1024 * 1024
_FEW_DOWNLOADS = 8
# A response that a user's code keeps for good must not stop the crawl.
_LONGEST_HOLD_SECONDS = 10


class Budget:
    """Once it is spent, only the oldest download goes on, and only while few finished bodies are in hand."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._arriving: dict[object, int] = {}  # oldest first
        self._total = self._held = 0
        self._waiting: list[asyncio.Future[None]] = []

    @property
    def is_spent(self) -> bool:
        return self._total + self._held > _BUDGET_BYTES

    def is_crowded(self, download: object) -> bool:
        """Whether `download` would have to wait behind many others."""
        is_many = self.is_spent and len(self._arriving) > _FEW_DOWNLOADS
        return is_many and download not in islice(self._arriving, _FEW_DOWNLOADS)

    def ask(self, download: object, size: int) -> asyncio.Future[None] | None:
        """None where a download that has `size` bytes may go on. Otherwise, when to ask again."""
        self._total += size - self._arriving.get(download, 0)
        self._arriving[download] = size
        if not self.is_spent or (self._held <= _BUDGET_BYTES and download is next(iter(self._arriving))):
            return None
        self._waiting.append(self._loop.create_future())
        return self._waiting[-1]

    def end(self, download: object) -> None:
        if download in self._arriving:
            self._total -= self._arriving.pop(download)
            self._wake()

    def hold(self, holder: object, size: int) -> None:
        """Count a finished body for as long as `holder` lives."""
        if size > LARGE_BYTES:
            self._held += size
            self._loop.call_later(_LONGEST_HOLD_SECONDS, weakref.finalize(holder, self._let_go, size))

    def _let_go(self, size: int) -> None:
        """Any thread may free the holder, even after the loop has closed."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._wake, size)

    def _wake(self, freed: int = 0) -> None:
        self._held -= freed
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            if not each.done():
                each.set_result(None)
