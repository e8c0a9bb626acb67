"""Holds the private-address guard for download handlers other than ours, which checks what it dials."""

from collections.abc import Awaitable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.resolver import dnscache
from scrapy.utils.httpobj import urlparse_cached

from webcrawler.errors import FetchError
from webcrawler.fetch.guard import AddressGuard
from webcrawler.handlers.errors import scrapy_error
from webcrawler.parts import Component, part

_OURS = ("webcrawler.handlers.http.HttpHandler",)


class AddressGuardMiddleware(Component):
    """Must come last, after whatever changes a request's proxy or handler.

    A second look-up could give another address. So Scrapy's resolver is told the one that was checked, and
    where a handler has a resolver of its own, an answer that came from a private address is thrown away.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings, self._guard = crawler.settings, part(crawler, AddressGuard)
        handlers = {
            **settings.getwithbase("DOWNLOAD_HANDLERS"),
            **settings.getdict("DOWNLOAD_HANDLERS_BY_NAME"),
        }
        self._ours = {name for name, handler in handlers.items() if handler in _OURS}
        self._can_pin = settings["TWISTED_DNS_RESOLVER"] == "scrapy.resolver.CachingThreadedResolver"

    def process_request(self, request: Request) -> Awaitable[None] | None:
        return None if self._is_ours(request) else self._check(request, None)

    def process_response(self, request: Request, response: Response) -> Awaitable[Response] | Response:
        if self._is_ours(request) or not response.ip_address or request.meta.get("proxy"):
            return response
        return self._check(request, response)

    def _is_ours(self, request: Request) -> bool:
        return (request.meta.get("download_handler") or request.url.partition(":")[0]) in self._ours

    async def _check(self, request: Request, response: Response | None) -> Any:
        if not (host := urlparse_cached(request).hostname):
            return response
        try:
            found = await self._guard.check(request.url, str(response.ip_address) if response else None)
        except FetchError as error:
            raise scrapy_error(error)  # noqa: B904 (it has its cause)
        if found and self._can_pin and not response:
            dnscache[host] = min(found, key=lambda address: ":" in address)  # it prefers IPv4
        return response
