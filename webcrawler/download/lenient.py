"""Lets aiohttp read the sloppy responses that browsers read.

aiohttp refuses a whole response for one bad header line, and has no option against that. So the head is
taken off the connection before aiohttp sees it, and replaced by a clean one that only frames the body.
"""

import asyncio
from typing import Self
from weakref import WeakSet

from aiohttp import ClientConnectionError, ClientResponse
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from webcrawler.web.heads import BadHeadError, Head, split_head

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
        reader = _HeadReader(transport, protocol)
        transport.set_protocol(reader)
        try:
            await super().start(connection)
        except ClientConnectionError as error:
            # Left to itself, aiohttp would send the request again even where the connection was new.
            raise (StaleConnectionError if protocol in _used_connections else HungUpError) from error
        if reader.head is None:
            raise BadHeadError("the server answered before it was asked")
        _used_connections.add(protocol)
        self.head, self.transport = reader.head, transport
        return self


class _HeadReader(asyncio.Protocol):
    """Stands in for aiohttp's protocol until the final head has arrived."""

    def __init__(self, transport: asyncio.Transport, protocol: ResponseHandler) -> None:
        self.head: Head | None = None
        self._transport = transport
        self._protocol = protocol
        self._received = b""

    def data_received(self, data: bytes) -> None:
        self._received += data
        try:
            while parts := split_head(self._received):
                head, self._received = parts
                if not 100 <= head.status < 200:
                    self._hand_over(head)
                    return
        except BadHeadError as error:
            self._protocol.set_exception(error)

    def _hand_over(self, head: Head) -> None:
        self.head = head
        self._transport.set_protocol(self._protocol)
        self._protocol.data_received(_framing(head))
        # Fed apart, so that garbage after the body costs the connection and not the response.
        if self._received:
            self._protocol.data_received(self._received)

    def connection_lost(self, exc: Exception | None) -> None:
        self._protocol.connection_lost(exc)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()


def _framing(head: Head) -> bytes:
    lines = b"HTTP/1.1 200 OK\r\n" if head.keep_alive else b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
    if head.status in (204, 304):
        return lines + b"Content-Length: 0\r\n\r\n"
    if head.chunked:
        return lines + b"Transfer-Encoding: chunked\r\n\r\n"
    if head.length is not None:
        return lines + b"Content-Length: %d\r\n\r\n" % head.length
    return lines + b"\r\n"
