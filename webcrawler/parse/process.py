"""The crawl's side of the reading process.

Parsing there uses a second core, and a page that crashes or hangs the parser costs only itself.
"""

import asyncio
import pickle
from collections import deque
from dataclasses import dataclass

from webcrawler.child import Child
from webcrawler.errors import CrawlError
from webcrawler.parse.messages import Brief, Job, Reading

_WORKER = "webcrawler.parse.worker"
_MOST_DEATHS_IN_A_ROW = 20


@dataclass(slots=True)
class _Waiting:
    job: Job
    reading: asyncio.Future[Reading]
    is_suspect: bool = False


class ReadingProcess(asyncio.Protocol):
    """Readings come back in the order of their jobs."""

    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self._waiting: deque[_Waiting] = deque()
        self._unsent: list[Job] = []
        self._received = bytearray()
        self._transport: asyncio.Transport | None = None
        self._connecting: asyncio.Task[object] | None = None
        self._deaths = 0
        self._is_closed = False
        self._child = Child(_WORKER)

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def read(self, job: Job) -> asyncio.Future[Reading]:
        loop = asyncio.get_running_loop()
        waiting = _Waiting(job, loop.create_future())
        self._waiting.append(waiting)
        self._unsent.append(job)
        if not self._transport:
            self._connect()
        elif len(self._unsent) == 1:
            loop.call_soon(self._send)  # one write, and one wake-up, for all of this turn's responses
        return waiting.reading

    def _send(self) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.writelines([pickle.dumps(tuple(job)) for job in self._unsent])
            self._unsent.clear()

    def _connect(self) -> None:
        if not self._connecting:
            loop = asyncio.get_running_loop()
            self._connecting = loop.create_task(
                loop.create_unix_connection(lambda: self, sock=self._child.channel)
            )

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport
        transport.write(pickle.dumps(self._brief))
        self._unsent = [waiting.job for waiting in self._waiting]
        self._send()

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= (end := 4 + int.from_bytes(received[:4])):
            self._answer(Reading._make(pickle.loads(received[4:end])))
            del received[:end]
        self._deaths = 0

    def _answer(self, reading: Reading) -> None:
        future = self._waiting.popleft().reading
        if not future.cancelled():
            future.set_result(reading)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._is_closed:
            return
        self._child.end()
        self._deaths += 1
        self._transport = self._connecting = None
        self._received.clear()
        if self._deaths > _MOST_DEATHS_IN_A_ROW:
            while self._waiting:
                self._waiting.popleft().reading.set_exception(CrawlError("The page parser keeps stopping."))
        elif self._waiting and self._waiting[0].is_suspect:
            self._answer(Reading(error="the page could not be read: it stops the HTML parser"))
        elif self._waiting:
            self._waiting[0].is_suspect = True  # something else may have ended the process
        self._child = Child(_WORKER)
        if self._waiting:
            self._connect()

    def close(self) -> None:
        self._is_closed = True
        self._child.end()
        (self._transport or self._child.channel).close()
