"""A crawl's share of one Dask worker. It fetches on the worker's event loop, and parses in the usual pool."""

import asyncio
from collections.abc import Awaitable
from contextlib import closing
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from distributed import Worker, get_worker

from webcrawler.cluster.channel import Batch, Channel
from webcrawler.cluster.records import ANY_HOST, Setup
from webcrawler.fetch.fetcher import Fetcher
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.request import FetchRequest
from webcrawler.parse.pool import ParserPool
from webcrawler.records import Fetched

if TYPE_CHECKING:
    from webcrawler.cluster.page_thread import PageThread

#: An actor answers this often, whether or not it has anything to say.
HEARTBEAT_SECONDS = 1

_private_host: ContextVar[str | None] = ContextVar("private_host", default=None)


class CrawlActor:
    """Dask drops it when the coordinator leaves or dies, and that ends all that it started."""

    async def start(self, cores: int) -> None:
        self._channel = Channel()
        self._lasting = asyncio.create_task(self._last(_Share(self._channel, cores), get_worker()))

    async def _last(self, share: "_Share", worker: Worker) -> None:
        """Dask does not tell an actor that it is dropped, and its debug log may keep one alive for good."""
        with closing(share):
            while self in worker.state.actors.values():
                await asyncio.sleep(HEARTBEAT_SECONDS / 4)

    async def put(self, batch: Batch) -> None:
        self._channel.receive(batch)

    async def take(self) -> Batch:
        return await self._channel.next_batch(HEARTBEAT_SECONDS)


class _WorkerGuard(AddressGuard):
    """It checks what this machine dials. Only the coordinator knows which hosts may be private."""

    async def may_be_private(self, host: str) -> bool:
        return _private_host.get() in (ANY_HOST, host.strip("[]"))


class _Share:
    """The handlers that the coordinator calls."""

    def __init__(self, channel: Channel, cores: int) -> None:
        self._channel, self._cores = channel, cores
        self._to_close: list[Fetcher | ParserPool | PageThread] = []
        self._pages: asyncio.Task[PageThread] | None = None
        channel.handlers["set_up"] = self._set_up

    async def _set_up(self, setup: Setup) -> None:
        self._fetcher = Fetcher(_WorkerGuard(()), setup.fetch_settings)
        self._parser = ParserPool(setup.parse_options, self._cores)
        self._setup = setup
        self._to_close += self._fetcher, self._parser
        if setup.extractors:
            await self._page_thread()
        # A worker is given pages only once its parser has started, and so is known to work.
        await self._parser.is_shell("http://localhost/", b"")
        self._channel.handlers.update(
            fetch=self._fetch, parse=self._parser.parse, extract=self._extract, render=self._render
        )

    def close(self) -> None:
        self._channel.close()
        while self._to_close:
            self._to_close.pop().close()

    async def _fetch(self, request: FetchRequest, private_host: str | None) -> Fetched:
        _private_host.set(private_host)
        return await self._fetcher.fetch(request)

    async def _extract(self, *arguments: Any) -> Any:
        return await (await self._page_thread()).extract(*arguments)

    async def _render(self, *arguments: Any) -> Any:
        return await (await self._page_thread()).render(*arguments)

    def _page_thread(self) -> Awaitable["PageThread"]:
        self._pages = self._pages or asyncio.create_task(self._start_page_thread())
        return asyncio.shield(self._pages)

    async def _start_page_thread(self) -> "PageThread":
        def load() -> "PageThread":  # importing Scrapy and the user's libraries would stall the worker
            from webcrawler.cluster.page_thread import PageThread

            return PageThread(self._setup, self._cores, self._channel, loop, self._parser.is_shell)

        loop = asyncio.get_running_loop()
        self._to_close.append(pages := await asyncio.to_thread(load))
        if self._channel.is_closed:
            self.close()
        return pages
