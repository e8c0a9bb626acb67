"""Runs libcurl on the event loop. pycurl's AsyncCurlMulti would close a bare connection before its use."""

import asyncio

import pycurl


class Multi:
    def __init__(self, max_connections: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[pycurl.Curl, asyncio.Future[int]] = {}
        self._timer: asyncio.Handle | None = None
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

    def close(self) -> None:
        for curl in list(self._waiting):
            self.remove(curl)
        self._multi.close()
        self._set_timer(-1)

    def _watch(self, events: int, socket: int, *_: object) -> None:
        self._loop.remove_reader(socket)
        self._loop.remove_writer(socket)
        if events & pycurl.POLL_IN:
            self._loop.add_reader(socket, self._act, socket, pycurl.CSELECT_IN)
        if events & pycurl.POLL_OUT:
            self._loop.add_writer(socket, self._act, socket, pycurl.CSELECT_OUT)

    def _set_timer(self, milliseconds: int) -> None:
        if self._timer:
            self._timer.cancel()
        if milliseconds >= 0:
            self._timer = self._loop.call_later(milliseconds / 1000, self._act, pycurl.SOCKET_TIMEOUT, 0)

    def _act(self, socket: int, event: int) -> None:
        self._multi.socket_action(socket, event)
        _, succeeded, failed = self._multi.info_read()
        for curl, code, _ in [(curl, 0, "") for curl in succeeded] + failed:
            if not (done := self._waiting[curl]).done():
                done.set_result(code)
