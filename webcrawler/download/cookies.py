"""Cookies. Scrapy's middleware would download the public suffix list, and drop a `Cookie` header."""

from collections.abc import Callable
from functools import cache
from http.cookiejar import Cookie
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from webcrawler import meta
from webcrawler.download.headers import pick_headers
from webcrawler.web import urls

_SEEDS = "webcrawler_cookie_seeds"


class CookiesMiddleware:
    """A request's own `Cookie` header or `cookies` are seeds: each is sent until the site sets that name."""

    def __init__(self) -> None:
        self.jars: dict[Any, CookieJar] = {}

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
        pairs: list[bytes] = []
        if (jar := self.jars.get(request.meta.get("cookiejar"))) is not None:
            blank = Request(request.url, meta={"verbatim_url": True})
            jar.add_cookie_header(blank)
            pairs = _pairs(blank.headers.get("Cookie") or b"")
        renewed = {pair.partition(b"=")[0] for pair in pairs}
        seeds = [pair for pair in request.meta.get(_SEEDS, ()) if pair.partition(b"=")[0] not in renewed]
        return b"; ".join(seeds + pairs)

    def process_response(self, request: Request, response: Response) -> Response:
        if pick_headers(response, (b"set-cookie",)) and not request.meta.get("dont_merge_cookies"):
            key = request.meta.get("cookiejar")
            if key not in self.jars:
                self.jars[key] = CookieJar()
            for cookie in self.jars[key].make_cookies(response, request):
                if not _spans_sites(cookie, request):
                    self.jars[key].set_cookie_if_ok(cookie, request)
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


def _spans_sites(cookie: Cookie, request: Request) -> bool:
    """Whether it is for a public suffix, such as `co.uk`, and so would go to strangers (RFC 6265, 5.3)."""
    domain = cookie.domain.removeprefix(".")
    if not cookie.domain_specified or domain == urls.host_and_port(request.url)[0]:
        return False
    return not _suffix_list()(domain).domain


@cache
def _suffix_list() -> Callable[[str], Any]:
    from tldextract import TLDExtract  # slow to import, and few sites need it

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
