"""Cookies. Scrapy's middleware would download the public suffix list, and drop a `Cookie` header."""

from collections import defaultdict
from time import time
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawler import meta
from webcrawler.download.headers import raw_header
from webcrawler.web.cookies import CookieJar

_SEEDS = "webcrawler_cookie_seeds"


class CookiesMiddleware:
    """A request's own `Cookie` header or `cookies` are seeds: each is sent until the site sets that name."""

    def __init__(self) -> None:
        self.jars: defaultdict[Any, CookieJar] = defaultdict(CookieJar)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        if not (self.jars or request.headers or request.cookies) or request.meta.get("dont_merge_cookies"):
            return
        request.meta.setdefault(_SEEDS, _seeds_of(request))
        request.headers.pop("Cookie", None)
        if header := self.header_for(request):
            request.headers["Cookie"] = header
        request.meta[meta.COOKIES_SENT] = header

    def header_for(self, request: Request) -> bytes:
        """The Cookie header that `request` would get now."""
        jar = self.jars.get(request.meta.get("cookiejar"))
        pairs = jar.pairs_for(request.url, time()) if jar else []
        renewed = {pair.partition(b"=")[0] for pair in pairs}
        seeds = [pair for pair in request.meta.get(_SEEDS, ()) if pair.partition(b"=")[0] not in renewed]
        return b"; ".join(seeds + pairs)

    def process_response(self, request: Request, response: Response) -> Response:
        if not request.meta.get("dont_merge_cookies"):
            for header in raw_header(response, b"set-cookie"):
                self.jars[request.meta.get("cookiejar")].store(request.url, header, time())
        return response


def _pairs(header: bytes) -> list[bytes]:
    return [pair.strip() for pair in header.split(b";") if pair.strip()]


def _seeds_of(request: Request) -> list[bytes]:
    own = request.cookies
    named = own.items() if isinstance(own, dict) else [(cookie["name"], cookie["value"]) for cookie in own]
    return _pairs(request.headers.get("Cookie") or b"") + [
        b"%s=%s" % tuple(map(_bytes, pair)) for pair in named
    ]


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()
