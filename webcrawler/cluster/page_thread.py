"""A worker's extractors and browser, on an event loop of their own.

An extractor may compute or block for long. On the worker's own loop, that would make downloads time out and
the worker seem to hang.
"""

import asyncio
import pickle
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import partial
from threading import Thread
from typing import Any, TypeVar

import cloudpickle
import uvloop
from scrapy.http import Response

from webcrawler.cluster.channel import Channel
from webcrawler.cluster.exchanges import unpack
from webcrawler.cluster.records import Exchange, Extracted, ExtractionOrder, RenderingOrder, Setup
from webcrawler.cluster.worker_browser import WorkerBrowser
from webcrawler.extract.bus import Datagram
from webcrawler.extract.current import current_page
from webcrawler.extract.extraction import Extraction
from webcrawler.extract.extractor import Extractor

T = TypeVar("T")


class PageThread:
    """`extract` and `render` are called on the worker's loop, which is `home`."""

    def __init__(
        self,
        setup: Setup,
        cores: int,
        channel: Channel,
        home: asyncio.AbstractEventLoop,
        is_shell: Callable[[str, bytes], Coroutine[Any, Any, bool]],
    ) -> None:
        self._channel, self._home = channel, home
        self._extractors: list[Extractor] = pickle.loads(setup.extractors) if setup.extractors else []
        self._browser = WorkerBrowser(
            setup, cores, lambda *page: _run_on(home, is_shell(*page)), self._request
        )
        self._loop, self._is_over = uvloop.new_event_loop(), asyncio.Event()
        self._turn = asyncio.Lock()
        Thread(target=self._serve, name="webcrawler-pages", daemon=True).start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            asyncio.set_event_loop(self._loop)
            runner.run(self._is_over.wait())
            runner.run(self._browser.close())

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._is_over.set)

    async def extract(self, exchange: Exchange, order: ExtractionOrder) -> Extracted:
        async def extract() -> Extracted:
            # One starts in each turn of the loop, or an answer would wait for all that came in its batch.
            async with self._turn:
                await asyncio.sleep(0)
            await self._extract(order, unpack(exchange), extracted := Extracted())
            return extracted

        return await _run_on(self._loop, extract())

    async def render(self, order: RenderingOrder, show: int) -> None:
        """The page goes to the coordinator's handler `show`. A live one is open until this is cancelled."""
        opened: list[Any] = []

        async def extract_live(extraction: ExtractionOrder) -> Extracted:
            response, _, tab = opened
            extracted = Extracted()
            await _run_on(self._loop, tab.lend(response, self._extract(extraction, response, extracted)))
            return extracted

        async def render(extractor: int) -> None:
            async with AsyncExitStack() as stack:
                opened[:] = response, anchors, _ = await self._browser.render(order, stack)
                page = response.to_dict(), anchors, extractor
                if order.is_live:
                    self._home.call_soon_threadsafe(self._channel.notify, show, page)
                    await asyncio.Future()
            self._home.call_soon_threadsafe(self._channel.notify, show, page)

        with self._channel.offering(extract_live) as extractor:
            await _run_on(self._loop, render(extractor))

    async def _extract(self, order: ExtractionOrder, response: Response, extracted: Extracted) -> None:
        extraction = _Reporting(self._extractors, tallies=extracted.tallies, failures=extracted.failures)
        for topic in order.topics:
            extraction.bus.listen(topic, partial(self._tell_listeners, order.listeners))
        wanted = [self._extractors[position] for position in order.positions]
        extracted.data = await extraction.run(wanted, response, extracted.urls.extend)

    async def _tell_listeners(self, listeners: int, datagram: Datagram) -> None:
        async def tell() -> Any:
            return await self._channel.call(listeners, datagram.topic, value)

        page = current_page.get()
        assert page
        try:
            value = cloudpickle.dumps(datagram.data)
        except Exception:  # such as a Selector: the listeners get what the page got
            value = pickle.dumps(page.pushed[-1][1])
        pushed, failure = pickle.loads(await _run_on(self._home, tell()))
        page.pushed += pushed
        if failure:
            raise failure

    async def _request(self, call: object, follows: bool, hold: Callable[[bool], None]) -> Any:
        async def request() -> Any:
            with self._channel.offering(hold) as held_back:
                return await self._channel.call("request", call, follows, held_back)

        return await _run_on(self._home, request())


@dataclass
class _Reporting(Extraction):
    """It leaves failures for the coordinator to count and log."""

    failures: list[tuple[int, str, str]] = field(default_factory=list)

    def note_failure(self, extractor: Extractor, url: str, error: str, frames: str) -> None:
        self.failures.append((list(map(id, self.extractors)).index(id(extractor)), error, frames))


async def _run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
