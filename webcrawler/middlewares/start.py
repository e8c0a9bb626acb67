"""A spider middleware for the requests of a subclass's own `start`."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request

from webcrawler.fetch.guard import AddressGuard
from webcrawler.options.credentials import Credentials
from webcrawler.parts import Component, part
from webcrawler.store.writer import Writer
from webcrawler.web import urls


class StartMiddleware(Component):
    """Their hosts count as start hosts, for the scope, the guard and credentials."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if part(self.crawler, Writer).progress.concluded:  # only its results are left to write
            return
        async for output in start:
            if (
                isinstance(output, Request)
                and urls.is_web(output.url)
                and (url := urls.parse_typed(output.url))
            ):
                output.meta["is_start_request"] = True
                part(self.crawler, AddressGuard).add_start(urls.host_and_port(url)[0])
                part(self.crawler, Credentials).add_start(urls.origin(url))
            yield output
