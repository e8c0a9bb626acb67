"""The download handler for http and https."""

import asyncio
import sys
import time
from contextlib import suppress
from functools import cached_property, lru_cache

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DecompressionError, DownloadTimeoutError, ResponseDataLossError
from scrapy.http import HtmlResponse, JsonResponse, Response, TextResponse, XmlResponse

from webcrawler.download.bodies import Body
from webcrawler.download.client import Client
from webcrawler.download.failures import BODY_FAILURES, CLIENT_FAILURES, request_failure
from webcrawler.download.lenient import LenientResponse
from webcrawler.web import media

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_SECONDS_FOR_REDIRECT_BODY = 1
_NO_SIZE_LIMIT = sys.maxsize // 2


class HttpHandler(BaseDownloadHandler):
    """Fetches one URL, and decodes its body as far as `Body` wants it.

    It does the work of Scrapy's user-agent, default-headers, timeout and compression middlewares, and
    obeys the spider's `guard` where it has one.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._fail_on_dataloss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")

    @cached_property
    def _client(self) -> Client:
        return Client(self.crawler.settings, getattr(self.crawler.spider, "guard", None))

    async def download_request(self, request: Request) -> Response:
        seconds = request.meta.get("download_timeout", self._timeout)
        answer = None
        try:
            async with asyncio.timeout(seconds or None):
                answer = await self._send(request)
                return await self._receive(request, answer)
        except TimeoutError:
            what = "no answer" if answer is None else "body not complete"
            raise DownloadTimeoutError(f"{what} within {seconds:g} s") from None
        finally:
            if answer is not None:
                answer.finish()

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, request: Request) -> LenientResponse:
        started = time.monotonic()
        try:
            answer = await self._client.send(request)
        except CLIENT_FAILURES as error:
            raise request_failure(error, proxied=bool(request.meta.get("proxy"))) from error
        request.meta["download_latency"] = time.monotonic() - started
        return answer

    async def _receive(self, request: Request, answer: LenientResponse) -> Response:
        meta, head = request.meta, answer.head
        body = Body(head, meta, meta.get("download_maxsize", self._max_size) or _NO_SIZE_LIMIT)
        flags = []
        if head.status in _REDIRECTS and b"Location" in head.fields:
            # A browser does not wait for a redirect's body, so a slow or broken one is no failure.
            with suppress(TimeoutError, DecompressionError, ResponseDataLossError):
                async with asyncio.timeout(_SECONDS_FOR_REDIRECT_BODY):
                    await _read(answer, body)
        else:
            try:
                await _read(answer, body)
            except ResponseDataLossError:
                if meta.get("download_fail_on_dataloss", self._fail_on_dataloss):
                    raise
                flags.append("dataloss")
        if body.dropped:
            flags.append("body_dropped")
        if body.decoders:
            del head.fields[b"Content-Encoding"]

        content = body.content
        response = _response_class(media.media_type(body.content_type, content))(
            request.url, status=head.status, body=content, flags=flags, protocol=head.version
        )
        # The fields are already in the form that Headers keeps, and its own `update` is slow.
        dict.update(response.headers, head.fields)
        return response


async def _read(answer: LenientResponse, body: Body) -> None:
    stream = answer.content
    try:
        while body.wants_more and not stream.at_eof():
            body.add(await stream.readany())
    except BODY_FAILURES as error:
        raise ResponseDataLossError("body was cut short") from error


@lru_cache(maxsize=256)
def _response_class(media_type: str | None) -> type[Response]:
    if media_type is None:
        return Response
    if media_type in media.HTML_TYPES:
        return HtmlResponse
    if media_type.endswith(("/xml", "+xml")):
        return XmlResponse
    if media_type.endswith(("/json", "+json")):
        return JsonResponse
    if media_type.startswith("text/") or media_type.endswith("javascript"):
        return TextResponse
    return Response
