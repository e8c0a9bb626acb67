"""scrapy-playwright's `meta["playwright"]`: the page is downloaded like any other, and then rendered."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object

from webcrawler.browser.chromium import NO_OWN_PROXY
from webcrawler.browser.renderer import Renderer
from webcrawler.errors import ErrorCode, FetchError
from webcrawler.meta import IN_BROWSER, PAGE_BODY_ONLY
from webcrawler.parts import Component, extra_download_slot, part
from webcrawler.web import media

_ASKED = "webcrawler_playwright"


class PlaywrightMiddleware(Component):
    def process_request(self, request: Request) -> None:
        if request.meta.get("playwright"):
            if (request.meta.get("playwright_context_kwargs") or {}).get("proxy"):
                raise FetchError(ErrorCode.UNSENDABLE, NO_OWN_PROXY)
            # Hidden meanwhile, or a user's own subclass of the stock handler would open an unguarded browser.
            request.meta.pop(IN_BROWSER, None)
            request.meta.update({"playwright": False, _ASKED: True, PAGE_BODY_ONLY: False})
            for name in ("If-None-Match", "If-Modified-Since"):
                request.headers.pop(name, None)

    def process_exception(self, request: Request, exception: Exception) -> None:
        if request.meta.pop(_ASKED, False):
            request.meta["playwright"] = True

    async def process_response(self, request: Request, response: Response) -> Response:
        if not request.meta.pop(_ASKED, False):
            return response
        request.meta["playwright"] = True
        declared = (response.headers.get("Content-Type") or b"").decode("latin-1")
        if 300 <= response.status < 400 or media.media_type(declared, response.body) not in media.HTML_TYPES:
            return response
        response.request = request
        request.meta[IN_BROWSER] = True
        with extra_download_slot(self.crawler):
            async with part(self.crawler, Renderer).render(response, request) as (rendered, _, tab):
                if tab.page and request.meta.get("playwright_include_page"):
                    tab.interceptor.is_live = True
                    closing = tab.closing.pop_all()
                    tab.page.once("close", lambda _: closing.aclose())
                return rendered


class LazyPlaywrightHandler:
    """Stands in for the handler. Scrapy imports each one at the start, and Playwright's import is slow."""

    lazy = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Any:
        return build_from_crawler(load_object("webcrawler.handlers.playwright.PlaywrightHandler"), crawler)
