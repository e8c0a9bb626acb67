"""Lets aiohttp read the sloppy responses that browsers read.

aiohttp refuses a whole response for one bad header line, hangs on a bad chunk, and has no option against
either. So the head is taken off the connection before aiohttp sees it, and the body passed on cleanly framed.
"""

import asyncio
from typing import Self
from weakref import WeakSet

from aiohttp import ClientConnectionError, ClientResponse
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from webcrawler.web.chunks import BadChunkError, ChunkReader
from webcrawler.web.heads import BadHeadError, Head, split_head

_MAX_INTERIM_HEADS = 100

_used_connections: WeakSet[ResponseHandler] = WeakSet()


class HungUpError(Exception):
    """The connection closed before the response's head had arrived."""


class StaleConnectionError(HungUpError):
    """So did a connection that had been kept alive, which is no fault of the request."""


class LenientResponse(ClientResponse):
    """A response whose status and headers are in `head`."""

    head: Head
    transport: asyncio.Transport

    async def start(self, connection: Connection) -> Self:
        transport, protocol = connection.transport, connection.protocol
        if transport is None or protocol is None or transport.is_closing():
            raise StaleConnectionError
        tidier = _Tidier(transport, protocol, self.method)
        transport.set_protocol(tidier)
        try:
            await super().start(connection)
        except ClientConnectionError as error:
            # Left to itself, aiohttp would send the request again even where the connection was new.
            raise (StaleConnectionError if protocol in _used_connections else HungUpError) from error
        if tidier.head is None:
            raise BadHeadError("the server answered before it was asked")
        _used_connections.add(protocol)
        self.head, self.transport = tidier.head, transport
        return self

    def finish(self) -> None:
        """Keep the connection for the next request, or cut it where some of the body is still to come."""
        if not self.closed:
            self.transport.abort()
        self.release()


class _Tidier(asyncio.Protocol):
    """Stands in for aiohttp's protocol until the final head has passed, and the body too if it is chunked."""

    def __init__(self, transport: asyncio.Transport, protocol: ResponseHandler, method: str) -> None:
        self.head: Head | None = None
        self._transport = transport
        self._protocol = protocol
        self._method = method
        self._received = b""
        self._interim_heads = 0
        self._chunks: ChunkReader | None = None

    def data_received(self, data: bytes) -> None:
        if self._chunks:
            self._pass_chunks(self._chunks, data)
            return
        self._received += data
        try:
            while parts := split_head(self._received):
                head, self._received = parts
                if not 100 <= head.status < 200:
                    self._pass_head(head, self._received)
                    return
                self._interim_heads += 1
                if self._interim_heads > _MAX_INTERIM_HEADS:
                    raise BadHeadError("only interim (1xx) answers came")
        except BadHeadError as error:
            self._protocol.set_exception(error)
            self._transport.abort()

    def _pass_head(self, head: Head, rest: bytes) -> None:
        if self._method == "HEAD" or head.status in (204, 304):
            head = head._replace(length=0, chunked=False)
        self.head = head
        if head.length is not None and len(rest) <= head.length:
            self._step_aside(_framing(head) + rest)
            return
        # Passed apart from the body, so that garbage after that costs the connection and not the response.
        self._protocol.data_received(_framing(head))
        if head.chunked:
            self._chunks = ChunkReader()
            self._pass_chunks(self._chunks, rest)
        else:
            self._step_aside(rest)

    def _pass_chunks(self, chunks: ChunkReader, data: bytes) -> None:
        try:
            body = chunks.read(data)
        except BadChunkError:
            self._transport.abort()
            return
        clean = b"%x\r\n%b\r\n" % (len(body), body) if body else b""
        if chunks.finished:
            self._step_aside(clean + b"0\r\n\r\n" + chunks.unread)
        elif clean:
            self._protocol.data_received(clean)

    def _step_aside(self, rest: bytes) -> None:
        self._transport.set_protocol(self._protocol)
        if rest:
            self._protocol.data_received(rest)

    def connection_lost(self, exc: Exception | None) -> None:
        self._protocol.connection_lost(exc)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()


def _framing(head: Head) -> bytes:
    lines = b"HTTP/1.1 200 OK\r\n" if head.keep_alive else b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
    if head.chunked:
        return lines + b"Transfer-Encoding: chunked\r\n\r\n"
    if head.length is not None:
        return lines + b"Content-Length: %d\r\n\r\n" % head.length
    return lines + b"\r\n"
