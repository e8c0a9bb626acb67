"""The download handler for http and https: it carries requests to the fetcher, and responses back."""

import logging
import re
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from ipaddress import ip_address
from pathlib import Path

from pydispatch.dispatcher import getReceivers  # type: ignore[import-untyped]
from scrapy import Request, http
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.responsetypes import responsetypes
from scrapy.signals import bytes_received, headers_received

from webcrawler.errors import FetchError
from webcrawler.fetch.fetcher import Fetcher
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.request import FetchRequest, FetchSettings
from webcrawler.handlers.errors import scrapy_error
from webcrawler.meta import PAGE_BODY_ONLY
from webcrawler.parts import part, provide
from webcrawler.records import Fetched
from webcrawler.web import media
from webcrawler.web.heads import Head, content_type

logger = logging.getLogger(__name__)

_SPARE_CONNECTIONS = 256
_ip_address = lru_cache(maxsize=1024)(ip_address)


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

    @cached_property
    def _fetcher(self) -> Fetcher:
        """Scrapy makes a handler for each scheme. They share one fetcher, and so one limit on connections."""
        with suppress(KeyError):
            return part(self.crawler, Fetcher)
        settings = self.crawler.settings
        own = FetchSettings(
            settings.getint("CONCURRENT_CONNECTIONS_PER_HANDLER")
            or settings.getint("CONCURRENT_REQUESTS") + _SPARE_CONNECTIONS,
            settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT"),
            settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            settings["DOWNLOADER_CLIENT_TLS_CIPHERS"],
            settings["DOWNLOAD_TLS_MIN_VERSION"],
            settings["DOWNLOAD_TLS_MAX_VERSION"],
        )
        provide(self.crawler.spider, fetcher := Fetcher(part(self.crawler, AddressGuard), own))
        return fetcher

    async def download_request(self, request: Request) -> http.Response:
        meta, stops = request.meta, list[StopDownload]()
        is_heard = getReceivers(self.crawler, headers_received) or getReceivers(self.crawler, bytes_received)
        listener = partial(self._signal, request, stops) if is_heard else None
        try:
            fetched = await self._fetcher.fetch(self._fetch_request(request), listener)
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
        if stops and stops[0].fail:
            stops[0].response = response
            raise stops[0]
        return response

    async def close(self) -> None:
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
        )


def to_response(fetched: Fetched, body_file: str | None = None) -> http.Response:
    url, status, fields, body, protocol, flags, address, *_ = fetched
    if body_file:
        response: http.Response = http.BodyFileResponse(url, status, body_file=body_file)
    else:
        response = _response_class(media.media_type(content_type(fields), body) or "")(url, status, body=body)
    response.protocol, response.flags, response.certificate = protocol, list(flags), fetched.certificate
    response.ip_address = _ip_address(address) if address else None
    dict.update(response.headers, fields)  # they are in the form that Headers keeps, and its `update` is slow
    return response


@lru_cache(maxsize=256)
def _response_class(media_type: str) -> type[http.Response]:
    general = re.sub(r".*\+(?=(xml|json)$)", "application/", media_type)
    return responsetypes.from_mimetype(media_type if media_type in responsetypes.classes else general)
