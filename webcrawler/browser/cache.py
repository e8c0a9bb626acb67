"""The scripts and styles that a site's pages share."""

import asyncio
from collections.abc import Awaitable, Callable

from webcrawler.browser.calls import Call, Reply

_MOST_BYTES = 64 * 1024 * 1024
_OVERHEAD = 2048  # so that many tiny files are bounded too

_Key = tuple[str, str | None]


class FileCache:
    """Keeps the most recently used. Pages that want a file at the same time share one request."""

    def __init__(self, fetch: Callable[[Call], Awaitable[Reply]]) -> None:
        self._fetch = fetch
        self._answers: dict[_Key, Reply] = {}
        self._size = 0
        self._on_the_way: dict[_Key, tuple[Call, asyncio.Event]] = {}

    async def get(self, call: Call) -> Reply:
        key = call.url, call.headers.get("origin")  # a CORS header may name the origin that asked
        if key in self._on_the_way:
            call.leader, arrived = self._on_the_way[key]
            await arrived.wait()
            call.leader = None
        if answer := self._answers.pop(key, None):
            self._answers[key] = answer
            return answer
        if key in self._on_the_way:
            return await self._fetch(call)

        self._on_the_way[key] = call, asyncio.Event()
        try:
            answer = await self._fetch(call)
            if answer.status == 200 and "no-store" not in answer.headers.get("cache-control", ""):
                self._keep(key, answer)
            return answer
        finally:
            self._on_the_way.pop(key)[1].set()

    def _keep(self, key: _Key, answer: Reply) -> None:
        headers = {name: value for name, value in answer.headers.items() if name != "set-cookie"}
        self._answers[key] = answer._replace(headers=headers)
        self._size += len(answer.body) + _OVERHEAD
        while self._size > _MOST_BYTES:
            self._size -= len(self._answers.pop(next(iter(self._answers))).body) + _OVERHEAD
