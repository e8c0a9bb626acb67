"""Runs libcurl on the event loop. pycurl's AsyncCurlMulti would close a bare connection before its use."""

import asyncio
import selectors
from typing import Any

import pycurl


class Multi:
    def __init__(self, max_connections: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[pycurl.Curl, asyncio.Future[int]] = {}
        self._timer: asyncio.Handle | None = None
        self._watched: dict[int, selectors.SelectorKey] = {}
        # Each request starts and stops watching its socket, which costs far more on the loop's own selector.
        self._selector: Any = selectors.DefaultSelector()
        self._loop.add_reader(self._selector.fileno(), self._act)
        self._multi = multi = pycurl.CurlMulti()
        multi.setopt(pycurl.M_MAXCONNECTS, max_connections)
        multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, max_connections)
        multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)

    def add(self, curl: pycurl.Curl) -> asyncio.Future[int]:
        """Start a transfer, whose result is libcurl's error code. The caller must `remove` it."""
        self._multi.add_handle(curl)
        return self._waiting.setdefault(curl, self._loop.create_future())

    def remove(self, curl: pycurl.Curl) -> None:
        if done := self._waiting.pop(curl, None):
            done.cancel()
            self._multi.remove_handle(curl)

    def resume(self, curl: pycurl.Curl) -> None:
        """Go on with a transfer that its write callback paused."""
        if (done := self._waiting.get(curl)) and not done.done():
            try:
                curl.unpause()
            except pycurl.error as error:  # the callback gave up on what libcurl had kept back
                done.set_result(error.args[0])

    def close(self) -> None:
        if not self._multi.closed:
            for curl in list(self._waiting):
                self.remove(curl)
            self._multi.close()
            self._set_timer(-1)
            self._loop.remove_reader(self._selector.fileno())
            self._selector.close()

    def _watch(self, events: int, socket: int, *_: object) -> None:
        """libcurl and the selector both have 1 for reading and 2 for writing."""
        if socket in self._watched:
            self._selector.unregister(self._watched.pop(socket).fd)
        if events & pycurl.POLL_INOUT:
            self._watched[socket] = self._selector.register(socket, events)

    def _set_timer(self, milliseconds: int) -> None:
        if self._timer:
            self._timer.cancel()
        if milliseconds == 0:  # as for each new request, and a timer costs far more
            self._timer = self._loop.call_soon(self._act)
        elif milliseconds > 0:
            self._timer = self._loop.call_later(milliseconds / 1000, self._act)

    def _act(self) -> None:
        for key, events in self._selector.select(0):
            self._multi.socket_action(key.fd, events)
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        _, succeeded, failed = self._multi.info_read()
        for curl, code, _ in [(curl, 0, "") for curl in succeeded] + failed:
            if not (done := self._waiting[curl]).done():
                done.set_result(code)
