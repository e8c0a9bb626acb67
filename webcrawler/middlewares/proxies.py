"""Spreads requests over the proxies of the PROXIES setting."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import Self

from can_ada import can_parse
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError, ErrorCode, FetchError
from webcrawler.fetch.request import PROXY_REFUSAL
from webcrawler.handlers.errors import scrapy_error

_FORM = "http(s)://[user:password@]host:port"
_PROXY_URL = re.compile(r"https?://[^/?# ]+(?<!:0)/?", re.IGNORECASE)


class ProxyRotationMiddleware:
    """Sets meta `proxy`, so it must run before Scrapy's HttpProxyMiddleware. A request's own proxy stands."""

    def __init__(self, proxies: Sequence[str]) -> None:
        self._proxies = proxies
        self._turns = cycle(range(len(proxies)))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (proxies := read_proxies(crawler.settings)) or crawler.settings.getdict("DOWNLOAD_HANDLERS"):
            return cls(proxies)
        raise NotConfigured

    def process_request(self, request: Request) -> None:
        meta = request.meta
        if "proxy_turn" in meta:
            # The shared turn could hand a retry the very proxy that has just failed it.
            meta["proxy_turn"] = (meta["proxy_turn"] + 1) % len(self._proxies)
        elif "proxy" in meta or not self._proxies:
            return
        else:
            meta["proxy_turn"] = next(self._turns)
        meta["proxy"] = self._proxies[meta["proxy_turn"]]

    def process_response(self, request: Request, response: Response) -> Response:
        """Another download handler may hand on a proxy's refusal as if it were the site's answer."""
        if response.status == 407 and request.meta.get("proxy") and not request.url.startswith("https:"):
            raise scrapy_error(FetchError(ErrorCode.PROXY, PROXY_REFUSAL))
        return response


def read_proxies(settings: BaseSettings) -> list[str]:
    """The URLs in PROXIES, where `host:port` means `http://host:port`. Raises CrawlError for a bad one."""
    entries = filter(None, (str(entry).strip() for entry in settings.getlist("PROXIES")))
    proxies = [entry if "://" in entry else f"http://{entry}" for entry in entries]
    for number, proxy in enumerate(proxies, 1):
        if not (_PROXY_URL.fullmatch(proxy) and can_parse(proxy)):
            # Named by position: there is no telling which part of a malformed URL is its password.
            raise CrawlError(f"PROXIES: entry {number} is not of the form {_FORM}")
    return proxies
