"""One try at a request: by libcurl's HTTP, or by our lenient reader over a connection that libcurl makes."""

import asyncio
import errno
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pycurl

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.answers import Answer
from webcrawler.fetch.multi import Multi
from webcrawler.fetch.routes import Route
from webcrawler.web.addresses import is_private, literal
from webcrawler.web.chunks import BadChunkError, ChunkReader

_ABORT = -1  # makes libcurl give up, from a callback
_LENIENT_TURNS = 20  # so that a site whose every answer is sloppy is not asked twice for each
_READ_BYTES = 256 * 1024
# libcurl's error codes, several of which pycurl has no name for: see `man libcurl-errors`.
_BROKEN_HTTP2 = (16, 92)
_MALFORMED_ANSWER = (1, 8, 23, 56, 61, 63, 100)


class Transfer:
    """A libcurl handle. It is used again and again, which spares setting its options."""

    _route: Route | None = None

    def __init__(self, multi: Multi) -> None:
        self._multi, self._curl = multi, pycurl.Curl()

    async def run(self, route: Route, addresses: Sequence[str], answer: Answer, *, lenient: bool) -> bool:
        """Fill in `answer`. Returns False where the lenient reader may do better."""
        curl, self._addresses, self._answer = self._curl, addresses, answer
        self._lines: list[bytes] = []
        self._error: Exception | None = None
        self._sendings = self._errno = 0
        if route is not self._route or lenient or route.is_http2_broken:
            self._set_up(route, lenient)
        if not literal(route.host):
            listed = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
            curl.setopt(pycurl.RESOLVE, [f"+{route.host}:{route.port}:{listed}"])
        try:
            code = await (self._exchange(route) if lenient else self._get(route))
        finally:
            self._multi.remove(curl)
            self._route = None if lenient else route
            del self._answer
        head, number = answer.head, self._errno or curl.getinfo(pycurl.OS_ERRNO)
        # A body without a length ends with its connection, and many servers end TLS without notice.
        is_unframed = head and head.length is None and not head.chunked and not answer.is_http2
        is_misread = not lenient and head and b"Transfer-Encoding" in head.fields
        if head and (
            not code or (is_unframed and code == pycurl.E_RECV_ERROR and not (number or is_misread))
        ):
            return True
        if not lenient and self._sendings and not answer.is_redirect:
            route.is_http2_broken |= code in _BROKEN_HTTP2
            if is_sloppy := code in _MALFORMED_ANSWER and not number:
                route.lenient_turns = _LENIENT_TURNS
            if is_sloppy or code in _BROKEN_HTTP2 or code == pycurl.E_ABORTED_BY_CALLBACK:
                return False
        raise self._failure(code, number, answer)

    def _set_up(self, route: Route, lenient: bool) -> None:
        self._curl.reset()
        own = {
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            pycurl.PREREQFUNCTION: partial(self._connected, route),
            pycurl.HEADERFUNCTION: self._take_line,
            pycurl.WRITEFUNCTION: partial(self._take, Answer.add_body),
            pycurl.CONNECT_ONLY: lenient,
        }
        if lenient or route.is_http2_broken:
            own[pycurl.HTTP_VERSION] = pycurl.CURL_HTTP_VERSION_1_1
        for option, value in (route.options | own).items():
            self._curl.setopt(option, value)

    async def _get(self, route: Route) -> int:
        curl, request = self._curl, self._answer.request
        target, lines = route.head(request)
        curl.setopt(pycurl.REQUEST_TARGET, target)
        # libcurl takes `Name:` as an order to leave a header out.
        curl.setopt(pycurl.HTTPHEADER, [line[:-2] + b";" if line.endswith(b": ") else line for line in lines])
        curl.setopt(pycurl.NOBODY, request.method == "HEAD")
        code = await self._multi.add(curl)
        if self._error:
            raise self._error
        return code if self._answer.wants_more else 0

    async def _exchange(self, route: Route) -> int:
        curl, answer, loop, chunks = self._curl, self._answer, asyncio.get_running_loop(), ChunkReader()
        message = route.message(answer.request)
        if code := await self._multi.add(curl):
            return code
        with suppress(pycurl.error, BadChunkError):
            while message:
                message = message[await self._io(partial(curl.send, message), loop.add_writer) :]
            while data := await self._io(partial(curl.recv, _READ_BYTES), loop.add_reader):
                data = data if answer.head else answer.add_head(data)
                if (head := answer.head) and answer.wants_more:
                    end = None if head.length is None else head.length - answer.size
                    answer.add_body(chunks.read(data) if head.chunked else data[:end])
                if not answer.wants_more or chunks.finished or (head and answer.size == head.length):
                    return 0
        return int(pycurl.E_RECV_ERROR)

    async def _io(self, call: Callable[[], Any], watch: Callable[..., None]) -> Any:
        loop, descriptor = asyncio.get_running_loop(), self._curl.getinfo(pycurl.ACTIVESOCKET)
        await asyncio.sleep(0)  # a fast sender must not keep the loop to itself
        while True:
            with suppress(BlockingIOError):
                return call()
            watch(descriptor, (ready := asyncio.Event()).set)
            try:
                await ready.wait()
            finally:
                loop.remove_reader(descriptor)
                loop.remove_writer(descriptor)

    def _open_socket(self, _purpose: int, peer: Any) -> socket.socket | int:
        """The last word on what is dialled, should libcurl have looked the name up by itself."""
        try:
            if peer.addr[0] in self._addresses or not is_private(peer.addr[0]):
                return new_socket(peer.family, peer.addr[0])
        except OSError as error:
            self._errno = error.errno or 0
        return int(pycurl.SOCKET_BAD)

    def _connected(self, route: Route, address: str, *_: object) -> int:
        self._answer.ip_address = address
        if route.is_tls and not route.certificate:
            asyncio.get_running_loop().call_soon(route.note_certificate, self._curl)
        # Where a kept connection dies, libcurl would send the request again on up to five others.
        self._sendings += 1
        return int(pycurl.PREREQFUNC_OK if self._sendings <= 2 else pycurl.PREREQFUNC_ABORT)

    def _take_line(self, line: bytes) -> int | None:
        if self._sendings and not self._answer.head:  # neither a proxy's answer to CONNECT nor a trailer
            self._lines.append(line)
            if line in (b"\r\n", b"\n"):
                head, self._lines = b"".join(self._lines), []
                self._answer.is_http2 = head.startswith(b"HTTP/2")
                return self._take(Answer.add_head, head)
        return None

    def _take(self, add: Callable[[Answer, bytes], object], data: bytes) -> int | None:
        try:
            add(answer := self._answer, data)
        except Exception as error:  # it cannot pass through libcurl
            self._error = error
            return _ABORT
        # Hanging up on an empty body would cost the connection for nothing.
        return None if answer.wants_more or (answer.head and answer.head.length == 0) else _ABORT

    def _failure(self, code: int, number: int, answer: Answer) -> FetchError:
        """libcurl's error `code`, and the system's error `number`, in plain words."""
        detail = self._curl.errstr_raw().decode(errors="replace").rpartition(":")[2].strip()
        reason = os.strerror(number).lower() if number else "connection failed"
        if answer.head:
            return FetchError(ErrorCode.TRUNCATED, "body was cut short")
        if self._sendings:
            return FetchError(ErrorCode.CONNECTION, "connection closed without an answer")
        if (status := self._curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            return FetchError(ErrorCode.PROXY, f"the proxy refused the tunnel with status {status}")
        if code in (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE):
            return FetchError(ErrorCode.CERTIFICATE, f"certificate not trusted: {detail}")
        if code in (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_SSL_CIPHER):
            return FetchError(ErrorCode.TLS, f"TLS handshake failed: {detail}")
        if answer.request.proxy:
            return FetchError(ErrorCode.PROXY, f"no connection through the proxy: {reason}")
        is_refused = number == errno.ECONNREFUSED
        return FetchError(ErrorCode.CONNECTION_REFUSED if is_refused else ErrorCode.CONNECTION, reason)


def new_socket(family: int, address: str) -> socket.socket:
    """For libcurl to connect to `address`."""
    return socket.socket(family)
