"""Cookies. Scrapy's middleware would download the public suffix list, and drop a `Cookie` header."""

import logging
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawler import meta
from webcrawler.frontier.frontier import Frontier
from webcrawler.options.credentials import Credentials
from webcrawler.parts import Component, part
from webcrawler.store.records import SentCookies
from webcrawler.web import urls

logger = logging.getLogger(__name__)

_COOKIE_PARTS = {"name": "", "value": "", "path": "/", "domain": ""}
_OWN_HEADER = "webcrawler_own_cookie_header"


class CookiesMiddleware(Component):
    """A request's `cookies` go into the jar. Its own `Cookie` header is sent until the site renews that."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self.jars, self._credentials = part(crawler, Frontier).jars, part(crawler, Credentials)
        self._is_debugging = crawler.settings.getbool("COOKIES_DEBUG") and not self._credentials.has_session

    def process_request(self, request: Request) -> None:
        has_any = self.jars or self._credentials or request.cookies or b"Cookie" in request.headers
        if not has_any or request.meta.get("dont_merge_cookies") or not (url := _web_url(request)):
            return
        ticket = meta.ticket_of(request)
        jar = self.jars.jar_for(url, request.meta.get("cookiejar"), ticket)
        origin, header = urls.origin(url), request.headers.pop("Cookie", [b""])[0]
        for cookie in _set_cookie_headers(request):
            self.jars.store(jar, url, cookie)
        request.cookies = {}  # or a retry would undo what the site has set since
        # A retry or a redirect comes through here again, with the header that we gave it.
        own_origin, own = request.meta.setdefault(_OWN_HEADER, (origin, header))
        seeds = b"%b;%b" % (
            own * (own_origin == origin),
            self._credentials.headers_for(url).get("Cookie", b""),
        )
        pairs = list(
            {pair.partition(b"=")[0]: pair for pair in map(bytes.strip, seeds.split(b";")) if pair}.values()
        )
        if header := self.jars.header(url, jar, pairs):
            request.headers["Cookie"] = header
        if ticket:
            ticket.cookies = SentCookies(jar, pairs, header)
        if header and self._is_debugging:
            logger.debug("Sending cookies to: %s\nCookie: %s", request, header.decode(errors="replace"))

    def process_response(self, request: Request, response: Response) -> Response:
        headers = response.headers.getlist(b"Set-Cookie")
        if headers and not request.meta.get("dont_merge_cookies") and (url := _web_url(request)):
            ticket = meta.ticket_of(request)
            jar = self.jars.jar_for(url, request.meta.get("cookiejar"), ticket)
            if ticket:
                ticket.cookies = ticket.cookies._replace(jar=jar)
            for header in headers:
                self.jars.store(jar, url, header, ticket)
                if self._is_debugging:
                    logger.debug(
                        "Received from: %s\nSet-Cookie: %s", response, header.decode(errors="replace")
                    )
        return response


def _web_url(request: Request) -> str | None:
    if not urls.is_web(request.url):
        return None
    ticket = meta.ticket_of(request)
    return request.url if ticket and ticket.url == request.url else urls.parse_typed(request.url)


def _set_cookie_headers(request: Request) -> list[bytes]:
    given = request.cookies
    cookies: Any = (
        [{"name": name, "value": value} for name, value in given.items()]
        if isinstance(given, dict)
        else given
    )
    return [
        b"%b=%b; Path=%b; Domain=%b%b"
        % (
            *(_bytes(cookie.get(key, default)) for key, default in _COOKIE_PARTS.items()),
            b"; Secure" * cookie.get("secure", request.url.startswith("https:")),
        )
        for cookie in cookies
    ]


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()
