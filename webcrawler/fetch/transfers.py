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
from webcrawler.fetch.shortages import check_descriptors, shortage
from webcrawler.web.addresses import is_private, literal, resolve_entry
from webcrawler.web.chunks import BadChunkError, ChunkDecoder

_ABORT = -1  # makes libcurl give up, from a callback
_LENIENT_TURNS = 20  # so that a site whose every answer is sloppy is not asked twice for each
_READ_BYTES = 256 * 1024
# libcurl's error codes, several of which pycurl has no name for: see `man libcurl-errors`.
_BROKEN_HTTP2 = (16, 92)
_MALFORMED_ANSWER = (1, 8, 23, 56, 61, 63, 100)
_NO_ISSUER = (20, 21)  # of OpenSSL's verdicts on a certificate

_HTTP1 = {pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1}
_BARE = _HTTP1 | {pycurl.CONNECT_ONLY: True}
_UNVERIFIED = {pycurl.SSL_VERIFYPEER: False, pycurl.SSL_SESSIONID_CACHE: False}


class Transfer:
    """A libcurl handle. It is used again and again, which spares setting its options."""

    _options: dict[int, Any] | None = None  # those of a route, where the handle has just those

    def __init__(self, multi: Multi) -> None:
        self._multi, self._curl = multi, pycurl.Curl()

    async def run(self, route: Route, addresses: Sequence[str], answer: Answer, *, lenient: bool) -> bool:
        """Fill in `answer`. Returns False where the lenient reader may do better."""
        self._set_up(route, addresses, answer, _BARE if lenient else _HTTP1 if route.avoids_http2 else {})
        try:
            code = await (self._exchange(route) if lenient else self._get(route))
        finally:
            self._multi.remove(self._curl)
            del self._answer
        head = answer.head
        if head and not code:
            return True
        number = self._errno or self._curl.getinfo(pycurl.OS_ERRNO)
        is_hang_up = code == pycurl.E_RECV_ERROR and not number
        # A body without a length ends with its connection, and many servers end TLS without notice.
        is_unframed = head and head.length is None and not head.chunked and not answer.is_http2
        if head and is_unframed and is_hang_up and (lenient or b"Transfer-Encoding" not in head.fields):
            return True
        if self._sendings and answer.first_try_size is None and answer.request.is_repeatable:
            # libcurl does not say whether a server that hung up had agreed to HTTP/2.
            may_be_http2 = route.is_tls and not (lenient or head or route.avoids_http2)
            is_http2_fault = code in _BROKEN_HTTP2 or (may_be_http2 and self._sendings == 1)
            route.avoids_http2 |= is_http2_fault
            is_sloppy = not lenient and code in _MALFORMED_ANSWER and not number
            if is_sloppy and (head or not is_hang_up):
                route.lenient_turns = _LENIENT_TURNS
            is_unfinished = head and head.chunked and not number and not answer.lacks_only_last_chunk()
            is_dropped = is_http2_fault or code == pycurl.E_ABORTED_BY_CALLBACK
            if (is_sloppy or is_unfinished or is_dropped) and not answer.is_redirect:
                return False
        route.lacks_issuer |= self._curl.getinfo(pycurl.SSL_VERIFYRESULT) in _NO_ISSUER
        raise self._failure(code, number, answer)

    async def certificates(self, route: Route, addresses: Sequence[str], answer: Answer) -> list[bytes]:
        """What the server sends in a handshake, unverified and in PEM. No request is sent."""
        self._set_up(route, addresses, answer, _BARE | _UNVERIFIED)
        self._curl.unsetopt(pycurl.PREREQFUNCTION)
        try:
            await self._multi.add(self._curl)
            return [dict(each).get(b"Cert", b"") for each in self._curl.getinfo_raw(pycurl.INFO_CERTINFO)]
        finally:
            self._multi.remove(self._curl)

    def _set_up(self, route: Route, addresses: Sequence[str], answer: Answer, extra: dict[int, Any]) -> None:
        curl, self._addresses, self._answer = self._curl, addresses, answer
        self._lines: list[bytes] = []
        self._error: Exception | None = None
        self._sendings = self._errno = 0
        if route.options is not self._options or extra:
            curl.reset()
            curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
            curl.setopt(pycurl.PREREQFUNCTION, partial(self._connected, route))
            curl.setopt(pycurl.HEADERFUNCTION, self._take_line)
            curl.setopt(pycurl.WRITEFUNCTION, partial(self._take_body, route))
            for option, value in (route.options | extra).items():
                curl.setopt(option, value)
            self._options = None if extra else route.options
        if not literal(route.host):
            curl.setopt(pycurl.RESOLVE, ["+" + resolve_entry(route.host, route.port, addresses)])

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
        curl, answer, loop, chunks = self._curl, self._answer, asyncio.get_running_loop(), ChunkDecoder()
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
                while turn := answer.wait_for_room():
                    await turn
        is_whole = answer.lacks_only_last_chunk(is_between_chunks=chunks.is_between_chunks)
        return 0 if is_whole else int(pycurl.E_RECV_ERROR)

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

    def _take_body(self, route: Route, data: bytes) -> int | None:
        if self._answer.is_http2 and self._answer.would_crowd_memory():
            route.avoids_http2 = True
            return _ABORT  # and so to a second try
        if turn := self._answer.wait_for_room():
            turn.add_done_callback(lambda _: self._multi.resume(self._curl))
            return int(pycurl.WRITEFUNC_PAUSE)
        return self._take(Answer.add_body, data)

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
        if number == errno.ENETUNREACH and _has_no_route(self._addresses):
            number = errno.ENETDOWN
        if lack := shortage(errno.ENOMEM if code == pycurl.E_OUT_OF_MEMORY else number):
            return lack
        if answer.head:
            return FetchError(ErrorCode.TRUNCATED, "body was cut short")
        if self._sendings:
            return FetchError(ErrorCode.CONNECTION, "connection closed without an answer")
        if (status := self._curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            return FetchError(ErrorCode.PROXY, f"the proxy refused the tunnel with status {status}")
        if not number:
            check_descriptors()
        if code in (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE):
            return FetchError(ErrorCode.CERTIFICATE, f"certificate not trusted: {detail}")
        if code in (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_SSL_CIPHER):
            return FetchError(ErrorCode.TLS, f"TLS handshake failed: {detail}")
        if answer.request.proxy:
            return FetchError(ErrorCode.PROXY, f"no connection through the proxy: {reason}")
        is_refused = number == errno.ECONNREFUSED
        return FetchError(ErrorCode.CONNECTION_REFUSED if is_refused else ErrorCode.CONNECTION, reason)


class _Socket(socket.socket):
    def __del__(self) -> None:
        """pycurl takes a copy of the descriptor, and drops this object without closing it."""
        if self.fileno() >= 0:
            self.close()


def new_socket(family: int, address: str, kind: int = socket.SOCK_STREAM) -> socket.socket:
    """One that is to be connected to `address`."""
    return _Socket(family, kind)


def _has_no_route(addresses: Sequence[str]) -> bool:
    """Tells this machine's lack of a network from a far router's, and from the usual lack of IPv6."""
    if not (address := next((each for each in addresses if ":" not in each), None)):
        return False
    with suppress(OSError), new_socket(socket.AF_INET, address, socket.SOCK_DGRAM) as probe:
        probe.connect((address, 9))  # which only chooses a route, and sends nothing
        return False
    return True
