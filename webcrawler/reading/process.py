"""The crawl's side of the reading process.

Parsing there uses a second core, and a page that crashes or hangs the parser costs only itself.
"""

import asyncio
import pickle
import socket
import subprocess
import sys
from collections import deque
from dataclasses import dataclass

from webcrawler.errors import CrawlError
from webcrawler.reading.messages import Brief, Job, Reading

# The path is passed on because scrapyd imports the project from an egg.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from webcrawler.reading.worker import main; main()"
_SOCKET_BUFFER = 1 << 21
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
        self._received = bytearray()
        self._transport: asyncio.Transport | None = None
        self._connecting: asyncio.Task[object] | None = None
        self._deaths = 0
        self._is_closed = False
        self._spawn()

    def _spawn(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            for end in self._socket, theirs:
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            # Its own session keeps Ctrl-C from it: it must read the pages that are still in flight.
            self._child = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *sys.path],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def read(self, job: Job) -> asyncio.Future[Reading]:
        loop = asyncio.get_running_loop()
        waiting = _Waiting(job, loop.create_future())
        self._waiting.append(waiting)
        if self._transport:
            self._transport.write(pickle.dumps(tuple(job)))
        else:
            self._connect()
        return waiting.reading

    def _connect(self) -> None:
        if not self._connecting:
            loop = asyncio.get_running_loop()
            self._connecting = loop.create_task(loop.create_unix_connection(lambda: self, sock=self._socket))

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport
        transport.write(pickle.dumps(self._brief))
        for waiting in self._waiting:
            transport.write(pickle.dumps(tuple(waiting.job)))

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
        self._end_child()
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
        self._spawn()
        if self._waiting:
            self._connect()

    def _end_child(self) -> None:
        self._child.kill()
        self._child.wait()

    def close(self) -> None:
        self._is_closed = True
        self._end_child()
        (self._transport or self._socket).close()
