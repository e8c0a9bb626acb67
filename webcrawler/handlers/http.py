"""The download handler for http and https: it carries requests to the fetcher, and responses back."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from scrapy import Request, http
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.settings import BaseSettings
from scrapy.signals import bytes_received, headers_received

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.fetcher import Fetcher
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.request import FetchRequest, FetchSettings
from webcrawler.handlers.errors import scrapy_error
from webcrawler.meta import PAGE_BODY_ONLY, READS_DOCUMENTS, ticket_of
from webcrawler.parts import part, provide
from webcrawler.records import Fetched
from webcrawler.responses import to_response
from webcrawler.signals import heard_signals
from webcrawler.store.records import Kind
from webcrawler.web.heads import Head

logger = logging.getLogger(__name__)

_SPARE_CONNECTIONS = 256


def fetch_settings(settings: BaseSettings) -> FetchSettings:
    return FetchSettings(
        settings.getint("CONCURRENT_CONNECTIONS_PER_HANDLER")
        or settings.getint("CONCURRENT_REQUESTS") + _SPARE_CONNECTIONS,
        settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT"),
        settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        settings["DOWNLOADER_CLIENT_TLS_CIPHERS"],
        settings["DOWNLOAD_TLS_MIN_VERSION"],
        settings["DOWNLOAD_TLS_MAX_VERSION"],
    )


class RemoteFetcher(ABC):
    """Where a crawl has this part, other machines do its downloads."""

    @abstractmethod
    async def fetch(self, request: FetchRequest) -> Fetched:
        """Raises FetchError."""


class HttpHandler(BaseDownloadHandler):
    """Bodies come back decompressed. Meta `content_encoding` says how they were sent."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._warn_size = settings.getint("DOWNLOAD_WARNSIZE")
        self._fail_on_dataloss = settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]
        self._remote: RemoteFetcher | None = None
        with suppress(KeyError):
            self._remote = part(crawler, RemoteFetcher)  # type: ignore[type-abstract]

    @cached_property
    def _fetcher(self) -> Fetcher:
        """Scrapy makes a handler for each scheme. They share one fetcher, and so one limit on connections."""
        with suppress(KeyError):
            return part(self.crawler, Fetcher)
        own = fetch_settings(self.crawler.settings)
        provide(self.crawler.spider, fetcher := Fetcher(part(self.crawler, AddressGuard), own))
        return fetcher

    async def download_request(self, request: Request) -> http.Response:
        meta = request.meta
        stops: list[StopDownload] = []
        heard = heard_signals(self.crawler)
        is_heard = headers_received in heard or bytes_received in heard
        listener = partial(self._signal, request, stops) if is_heard else None
        try:
            plain = self._fetch_request(request)
            # The signals' receivers, a file and an address to bind are all on this machine.
            if self._remote and not (listener or plain.body_file or plain.bind_address):
                fetching = self._remote.fetch(plain)
            else:
                fetching = self._fetcher.fetch(plain, listener)
            ticket = ticket_of(request)  # robots.txt is awaited for as long as the crawl lasts
            answer = ticket.answer if ticket and ticket.kind is not Kind.ROBOTS else None
            fetched = await (_while_awaited(fetching, answer) if answer else fetching)
        except FetchError as error:
            raise scrapy_error(error)  # noqa: B904 (it has its cause)
        meta["download_latency"], meta["content_encoding"] = fetched.latency, fetched.content_encoding
        if fetched.certificate_expires:
            meta["certificate_expires"] = fetched.certificate_expires
        file = meta.get("body_file")
        size = Path(file).stat().st_size if file else len(fetched.body)
        if 0 < meta.get("download_warnsize", 0 if "download_maxsize" in meta else self._warn_size) < size:
            logger.warning("Received %d bytes, which is larger than download warn size, in %s", size, request)
        response = to_response(fetched, file)
        self._fetcher.budget.hold(response, len(fetched.body))
        if stops and stops[0].fail:
            stops[0].response = response
            raise stops[0]
        return response

    async def close(self) -> None:
        self.hang_up()

    def hang_up(self) -> None:
        if "_fetcher" in vars(self):
            self._fetcher.close()

    def _signal(self, request: Request, stops: list[StopDownload], news: Head | bytes) -> bool:
        send = partial(self.crawler.signals.send_catch_log, request=request, spider=self.crawler.spider)
        if isinstance(news, Head):
            results = send(headers_received, headers=http.Headers(news.fields), body_length=news.length)
        else:
            results = send(bytes_received, data=news) if news else []
        stops += [each.value for _, each in results if isinstance(getattr(each, "value", None), StopDownload)]
        return bool(stops)

    def _fetch_request(self, request: Request) -> FetchRequest:
        get, headers, for_proxy = request.meta.get, request.headers, None
        if get("proxy") or b"Proxy-Authorization" in headers:
            headers, for_proxy = headers.copy(), http.Headers(get("proxy_headers"))
            if credentials := headers.pop(b"Proxy-Authorization", None):
                for_proxy[b"Proxy-Authorization"] = credentials
        bind = get("bindaddress") or self._bind_address
        return FetchRequest(
            request.url,
            dict(dict.items(headers)),
            request.method,
            request.body,
            get("download_timeout", self._timeout),
            get("download_maxsize", self._max_size),
            get(PAGE_BODY_ONLY, False),
            get("body_prefix"),
            get("body_file"),
            not get("download_fail_on_dataloss", self._fail_on_dataloss),
            get("proxy"),
            tuple(for_proxy.to_string().split(b"\r\n")) if for_proxy else (),
            bind and ((bind, 0) if isinstance(bind, str) else tuple(bind)),
            get(READS_DOCUMENTS, False),
        )


async def _while_awaited(fetching: Coroutine[Any, Any, Fetched], answer: asyncio.Future[Fetched]) -> Fetched:
    """Hang up when nobody waits for the answer any more, as when a page in the browser is closed."""
    download = asyncio.create_task(fetching)
    try:
        await asyncio.wait([download, answer], return_when=asyncio.FIRST_COMPLETED)
        if not download.done():
            raise FetchError(ErrorCode.SKIPPED, "it is no longer wanted")
        return download.result()
    finally:
        download.cancel()
