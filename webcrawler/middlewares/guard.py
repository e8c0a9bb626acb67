"""Holds the private-address guard for download handlers other than ours, which checks what it dials."""

from collections.abc import Awaitable, Sequence
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.resolver import dnscache
from scrapy.utils.httpobj import urlparse_cached

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.guard import AddressGuard
from webcrawler.handlers.errors import scrapy_error
from webcrawler.parts import Component, part
from webcrawler.web.addresses import literal, resolve_entry

_OURS = ("webcrawler.handlers.http.HttpHandler",)


class AddressGuardMiddleware(Component):
    """Must come last, after whatever changes a request's proxy or handler.

    A second look-up could give another address. So Scrapy's resolver is told the one that was checked, and
    where a handler has a resolver of its own, an answer that came from a private address is thrown away.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings, self._guard = crawler.settings, part(crawler, AddressGuard)
        self._handlers = settings.getdict("DOWNLOAD_HANDLERS_BY_NAME")
        self._handlers.update(settings.getwithbase("DOWNLOAD_HANDLERS"))
        self._can_pin = settings["TWISTED_DNS_RESOLVER"] == "scrapy.resolver.CachingThreadedResolver"

    def process_request(self, request: Request) -> Awaitable[None] | None:
        return None if self._handler(request) in _OURS else self._check(request, None)

    def process_response(self, request: Request, response: Response) -> Awaitable[Response] | Response:
        is_settled = self._handler(request) in _OURS or not response.ip_address or request.meta.get("proxy")
        return response if is_settled else self._check(request, response)

    def _handler(self, request: Request) -> object:
        return self._handlers.get(request.meta.get("download_handler") or request.url.partition(":")[0])

    async def _check(self, request: Request, response: Response | None) -> Any:
        host, dialled = urlparse_cached(request).hostname, str(response.ip_address) if response else None
        will_dial = not (response or request.meta.get("proxy"))
        try:
            found = host and await self._guard.check(request.url, dialled)
            # Another maker's handler may reach what this machine cannot look up. Scrapy's would ask again.
            is_stock = "scrapy.core.downloader.handlers" in str(self._handler(request))
            if host and will_dial and is_stock and not (found := found or await self._guard.addresses(host)):
                raise FetchError(ErrorCode.DNS, "host name not found")
        except FetchError as error:
            raise scrapy_error(error)  # noqa: B904 (it has its cause)
        if host and found and will_dial and self._can_pin:
            dnscache[host] = min(found, key=lambda address: ":" in address)  # it prefers IPv4
        if host and found and will_dial and request.meta.get("impersonate"):
            _pin_for_curl(request, host, found)
        return response


def _pin_for_curl(request: Request, host: str, addresses: Sequence[str]) -> None:
    """scrapy-impersonate has a resolver of its own, and does not say which address it dialled."""
    if not literal(host):
        port = urlparse_cached(request).port or (443 if request.url.startswith("https:") else 80)
        options = request.meta.get("impersonate_curl_options", {})
        request.meta["impersonate_curl_options"] = options | {
            "resolve": [resolve_entry(host, port, addresses)]
        }
