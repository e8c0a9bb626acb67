"""A pool of processes that run one function. A call that crashes or hangs a process costs only itself."""

import asyncio
import os
import pickle
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, process_time
from typing import Any, Generic, TypeVar

from webcrawler.errors import CrawlClosingError, CrawlError
from webcrawler.workers.launch import start_worker

Result = TypeVar("Result")

_MOST_DEATHS_IN_A_ROW = 20
_SECONDS_TO_JUDGE = 1
_BUSY_SHARE = 0.7


class WorkerDiedError(Exception):
    """The call ended two processes in a row, or ran out of time in them."""


def spare_cores() -> int:
    """How many workers can run beside this process. Always one at least."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) - 1)


class WorkerPool(Generic[Result]):
    """`function` is pickled once for each process, and keeps its state between calls.

    One process starts at once, and another, up to `size`, whenever each has `patience` calls waiting.
    A call may take `seconds`. With `lends_own_core`, one more starts if this process mostly waits for them.
    """

    def __init__(
        self,
        function: Callable[..., Result],
        size: int,
        *,
        seconds: float | None = None,
        patience: int = 8,
        lends_own_core: bool = False,
    ) -> None:
        self._settings = pickle.dumps(function), seconds
        self._size, self._patience = size, patience
        self._may_lend_core = lends_own_core
        self._waiting_since: tuple[float, float] | None = None  # by the clock, and in CPU time
        self._workers = [_Worker(*self._settings)]

    def submit(self, *arguments: Any) -> asyncio.Future[Result]:
        """The future fails with the function's own exception, WorkerDiedError, or at last CrawlError."""
        workers = self._workers
        worker = min(workers, key=lambda worker: len(worker.calls)) if len(workers) > 1 else workers[0]
        if len(worker.calls) < self._patience:
            self._waiting_since = None
        elif len(workers) < self._size or (self._may_lend_core and self._mostly_waits()):
            self._may_lend_core &= len(workers) < self._size
            workers.append(worker := _Worker(*self._settings))
        return worker.submit(arguments)

    def _mostly_waits(self) -> bool:
        now = monotonic()
        began, used = self._waiting_since = self._waiting_since or (now, process_time())
        if now - began < _SECONDS_TO_JUDGE:
            return False
        self._waiting_since = None
        return process_time() - used < _BUSY_SHARE * (now - began)

    def close(self) -> None:
        """Calls that are waiting, and any later ones, fail with CrawlClosingError."""
        self._size, self._may_lend_core = 0, False
        for worker in self._workers:
            worker.close()


@dataclass(slots=True)
class _Call:
    arguments: tuple[Any, ...]
    future: asyncio.Future[Any]
    is_suspect: bool = False  # a process has died under it


class _Worker(asyncio.Protocol):
    """One process, started again whenever it dies. It answers in the order that it was asked."""

    def __init__(self, function: bytes, seconds: float | None) -> None:
        self.calls: deque[_Call] = deque()
        self._function, self._seconds = function, seconds
        self._unsent: list[_Call] = []
        self._deaths = 0
        self._is_closed = False
        self._watchdog: asyncio.TimerHandle | None = None
        self._start()

    def _start(self) -> None:
        self._transport: asyncio.Transport | None = None
        self._connecting: asyncio.Task[object] | None = None
        self._received = bytearray()
        self._channel, self._process = start_worker()

    def submit(self, arguments: tuple[Any, ...]) -> asyncio.Future[Any]:
        if self._is_closed:
            raise CrawlClosingError
        loop = asyncio.get_running_loop()
        if not self.calls:
            self._busy_since = monotonic()
        self.calls.append(call := _Call(arguments, loop.create_future()))
        self._unsent.append(call)
        if len(self._unsent) == 1:
            loop.call_soon(self._send)  # one write, and one wake-up, for all the calls of this turn
        return call.future

    def _send(self) -> None:
        loop = asyncio.get_running_loop()
        if self._transport and not self._transport.is_closing():
            self._transport.writelines(_framed([pickle.dumps(call.arguments) for call in self._unsent]))
            self._unsent.clear()
        elif not self._connecting and not self._is_closed:
            self._connecting = loop.create_task(loop.create_unix_connection(lambda: self, sock=self._channel))

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport, self._busy_since, self._unsent = transport, monotonic(), list(self.calls)
        transport.writelines(_framed([self._function]))
        self._send()
        self._watch()

    def _watch(self) -> None:
        """Killing is what stops a parser that is stuck in C, or a process that was suspended."""
        if self._watchdog:
            self._watchdog.cancel()
        if self._seconds and self.calls and monotonic() - self._busy_since > self._seconds:
            self._process.kill()
        elif self._seconds:
            self._watchdog = asyncio.get_running_loop().call_later(self._seconds / 10, self._watch)

    def data_received(self, data: bytes) -> None:
        self._received += data
        start = 0
        with memoryview(self._received) as received:
            while len(received) >= (end := start + 4 + int.from_bytes(received[start : start + 4])):
                self._answer(*pickle.loads(received[start + 4 : end]))
                start = end
        del self._received[:start]
        self._deaths, self._busy_since = 0, monotonic()

    def _answer(self, result: Any, error: Exception | None) -> None:
        if (future := self.calls.popleft().future).cancelled():
            return
        if error:
            future.set_exception(error)
        else:
            future.set_result(result)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._is_closed:
            return
        self._end_process()
        self._deaths += 1
        while self.calls and self._deaths > _MOST_DEATHS_IN_A_ROW:
            self._answer(None, CrawlError("The page parser keeps stopping."))
        if self.calls and self.calls[0].is_suspect:
            self._answer(None, WorkerDiedError())
        elif self.calls:
            self.calls[0].is_suspect = True  # something else may have ended the process
        self._start()
        self._unsent.clear()
        if self.calls:
            self._send()

    def _end_process(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        self._end_process()
        (self._transport or self._channel).close()
        if self._watchdog:
            self._watchdog.cancel()
        while self.calls:
            self._answer(None, CrawlClosingError())


def _framed(messages: list[bytes]) -> list[bytes]:
    return [part for each in messages for part in (len(each).to_bytes(4), each)]
