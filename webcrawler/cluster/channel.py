"""Calls between the coordinator and one worker, in either direction, gathered into batches for Dask to carry.

Dask has nothing for three needs: a worker asking the coordinator, which listens on no port; ending a call
that has begun; and keeping credentials from the scheduler and the logs, as its tasks do not.
"""

import asyncio
import pickle
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

Handler = Callable[..., Any]

_BATCH_BYTES = 4 * 1024 * 1024
_CALL, _NOTICE, _CANCEL, _RESULT, _ERROR = range(5)


class ChannelClosedError(Exception):
    """The other side has died, hangs or has left."""


class Batch:
    """Dask logs its messages at DEBUG. This one shows nothing of what it holds, which may be credentials."""

    def __init__(self, messages: list[bytes]) -> None:
        self.messages = messages


class Channel:
    """One end. Whoever owns it carries `next_batch` to the other end's `receive`."""

    def __init__(self) -> None:
        #: What the other end may call.
        self.handlers: dict[str | int, Handler] = {}
        self.is_closed = False
        self._numbers = count()
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._unsent: deque[bytes] = deque()
        self._has_unsent = asyncio.Event()

    @property
    def backlog(self) -> int:
        """How many of this end's calls have no answer yet."""
        return len(self._asked)

    def call(self, name: str | int, *arguments: Any) -> asyncio.Future[Any]:
        """The future fails with the handler's exception or ChannelClosedError. Cancel it to end the call."""
        answer = asyncio.get_running_loop().create_future()
        if self.is_closed:
            answer.set_exception(ChannelClosedError())
        else:
            self._send(_CALL, number := next(self._numbers), (name, arguments))
            self._asked[number] = answer
            answer.add_done_callback(partial(self._cancel, number))
        return answer

    def notify(self, name: str | int, *arguments: Any) -> None:
        """Call a plain function, which gives no answer. It runs before any later message is looked at."""
        self._send(_NOTICE, 0, (name, arguments))

    @contextmanager
    def offering(self, handler: Handler) -> Iterator[int]:
        """A name by which the other end can call `handler` meanwhile."""
        self.handlers[name := next(self._numbers)] = handler
        try:
            yield name
        finally:
            self.handlers.pop(name, None)

    async def next_batch(self, seconds: float | None = None) -> Batch:
        """All that has gathered since the last one. It is empty where nothing came in time."""
        timer = asyncio.get_running_loop().call_later(seconds, self._has_unsent.set) if seconds else None
        await self._has_unsent.wait()
        if timer:
            timer.cancel()
        messages, size = [], 0
        while self._unsent and size < _BATCH_BYTES:
            messages.append(self._unsent.popleft())
            size += len(messages[-1])
        if not self._unsent:
            self._has_unsent.clear()
        return Batch(messages)

    def receive(self, batch: Batch) -> None:
        for kind, number, content in map(pickle.loads, () if self.is_closed else batch.messages):
            if kind == _CALL:
                self._answering[number] = task = asyncio.create_task(self._answer(number, *content))
                task.add_done_callback(partial(self._answering.pop, number))
            elif kind == _NOTICE:
                if handler := self.handlers.get(content[0]):
                    handler(*content[1])
            elif kind == _CANCEL:
                with suppress(KeyError):
                    self._answering[number].cancel()
            elif (answer := self._asked.pop(number, None)) and not answer.done():
                (answer.set_result if kind == _RESULT else answer.set_exception)(content)

    def close(self) -> None:
        self.is_closed, asked, self._asked = True, self._asked, {}
        self.handlers.clear()
        self._unsent.clear()
        for task in self._answering.values():
            task.cancel()
        for answer in asked.values():
            if not answer.done():
                answer.set_exception(ChannelClosedError())

    async def _answer(self, number: int, name: str | int, arguments: tuple[Any, ...]) -> None:
        try:
            self._send(_RESULT, number, await self.handlers[name](*arguments))
        except Exception as error:
            try:
                pickle.loads(pickle.dumps(error))
            except Exception:
                error = RuntimeError(repr(error))
            self._send(_ERROR, number, error)

    def _cancel(self, number: int, _: object) -> None:
        if self._asked.pop(number, None):
            self._send(_CANCEL, number, None)

    def _send(self, kind: int, number: int, content: object) -> None:
        self._unsent.append(pickle.dumps((kind, number, content), pickle.HIGHEST_PROTOCOL))
        self._has_unsent.set()
