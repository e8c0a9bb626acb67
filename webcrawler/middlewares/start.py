"""A spider middleware for the requests of a subclass's own `start`."""

import re
from collections.abc import AsyncIterator
from hashlib import sha256
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawler.fetch.guard import AddressGuard
from webcrawler.options.credentials import Credentials
from webcrawler.options.starts import Starts
from webcrawler.parts import Component, part
from webcrawler.spiders.requests import TicketRequests
from webcrawler.store.writer import Writer
from webcrawler.web import urls

_PASSWORD_FIELD = re.compile(rb'passw|pwd|pass[="]', re.IGNORECASE)


class StartMiddleware(Component):
    """Their hosts count as start hosts, for the scope, the guard and credentials."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._progress = part(crawler, Writer).progress
        # A resume goes on with its queue before `start` has named them again.
        for origin, gets_credentials in list(self._progress.own_starts.items()):
            add_start(crawler, origin, gets_credentials=gets_credentials)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if self._progress.concluded:  # only its results are left to write
            return
        has_items, has_urls = False, bool(part(self.crawler, Starts).origins)
        async for output in start:
            if not isinstance(output, Request):
                has_items = True
            elif urls.is_web(output.url) and (url := urls.parse_typed(output.url)):
                output.meta["is_start_request"] = has_urls = True
                add_start(self.crawler, urls.origin(url), gets_credentials=True)
            if not self._was_done_before_resuming(output):
                yield output
        self._progress.started |= has_items and not has_urls

    def _was_done_before_resuming(self, output: Any) -> bool:
        """A sign-in is made again all the same, since its session may have ended."""
        requests = part(self.crawler, TicketRequests)
        done = requests.starts_done_before
        if not isinstance(output, Request):
            fingerprint = sha256(repr(output).encode(errors="replace")).hexdigest()
        elif done and not _PASSWORD_FIELD.search(output.body):
            fingerprint = requests.fingerprint(output)
        else:
            return False
        if done[fingerprint]:
            done[fingerprint] -= 1
            return True
        if not isinstance(output, Request):
            requests.note_start_done(fingerprint)
        return False


def add_start(crawler: Crawler, origin: str, *, gets_credentials: bool) -> None:
    url = urls.without_userinfo(f"{origin}/")
    part(crawler, Writer).progress.own_starts[urls.origin(url)] = gets_credentials
    part(crawler, AddressGuard).add_start(urls.host_and_port(url)[0])
    if gets_credentials:
        part(crawler, Credentials).add_start(origin)
