"""The crawl's cookies that a page's scripts may read."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawler.download.cookies import CookiesMiddleware
from webcrawler.web import urls


def script_cookies(crawler: Crawler, request: Request) -> list[Any]:
    """Those that the site set without HttpOnly, as Playwright takes them. The user's own stay secret."""
    middleware = crawler.get_downloader_middleware(CookiesMiddleware)
    jar = middleware.jars.get(request.meta.get("cookiejar")) if middleware else None
    if not middleware or jar is None:
        return []
    sent = middleware.header_for(request).decode(errors="replace").split("; ")
    return [
        {"name": cookie.name, "value": cookie.value, "url": f"{urls.origin(request.url)}/"}
        for cookie in jar.jar
        if f"{cookie.name}={cookie.value}" in sent
        and not any(
            map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly", "HTTPONLY"))
        )
    ]
