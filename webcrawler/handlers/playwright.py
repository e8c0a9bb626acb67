"""scrapy-playwright's handler, for pages that are already downloaded, in a browser that has no network."""

import asyncio
import logging
from contextlib import nullcontext, suppress
from functools import cache, partial
from typing import Any
from uuid import uuid4

from playwright import async_api as playwright
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler  # type: ignore[import-untyped]
from scrapy_playwright.page import PageMethod  # type: ignore[import-untyped]

from webcrawler.browser.chromium import NO_NETWORK, launch_options
from webcrawler.browser.errors import NoBrowserError, render_error
from webcrawler.browser.interceptor import Interceptor
from webcrawler.browser.network import Network
from webcrawler.browser.renderer import ORDER, TAB, Renderer
from webcrawler.browser.tab import Tab
from webcrawler.browser.tab_pool import SECONDS_TO_REUSE, TabPool, close_quietly
from webcrawler.errors import CrawlClosingError, FetchError
from webcrawler.options.credentials import Credentials
from webcrawler.parts import part
from webcrawler.web import urls

logger = logging.getLogger(__name__)

_ATTEMPTS = 4
_NOT_FOR_PAGES = "A browser context's cookies and headers do not go with the page itself: use -a headers=..."
_SECRET_HEADERS = ("Authorization", "Cookie", "Proxy-Authorization")


class PlaywrightHandler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """Gives the rendered response, and leaves the open `Tab` in the request's `meta`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        config = self.config
        config.launch_options = launch_options(config.launch_options, config.browser_type_name)
        config.navigation_timeout_ms = config.navigation_timeout_ms or 0  # the tab keeps the time
        config.max_pages_per_context = config.max_pages_per_context or 1000
        config.target_closed_max_retries = 0
        self._context_options, config.startup_context_kwargs = config.startup_context_kwargs, {}
        self.context_semaphore = asyncio.Semaphore(10**9)  # the renderer keeps PLAYWRIGHT_MAX_CONTEXTS
        self.browser_provider = LazyProvider(partial(self.browser_provider_cls, config), config)
        self._credentials = part(crawler, Credentials)
        is_local = not (config.cdp_url or config.connect_url)
        self._pool = TabPool(is_hidden=is_local and config.launch_options.get("headless", True))
        self._warn_once = cache(logger.warning)
        self._one_suspect = asyncio.Lock()

    async def download_request(self, request: Request) -> Response:
        served, asked, make_room = request.meta[ORDER]
        own_keys = {key: each for key, each in (asked.meta if asked else {}).items() if "playwright_" in key}
        for attempt in range(_ATTEMPTS):
            headers_for = partial(self._headers_for, served.request)
            interceptor = Interceptor(served, part(self.crawler, Network), headers_for)
            tab = request.meta[TAB] = Tab(self.crawler, interceptor, make_room)
            # Whatever fails in a used tab gets a new one.
            used = None if attempt or own_keys else self._pool.take()
            try:
                # The pages that were open when the browser crashed try again one by one, since one did it.
                async with self._one_suspect if attempt else nullcontext():
                    return await tab.watch(self._render(tab, asked, own_keys, used))
            except (FetchError, NoBrowserError, CrawlClosingError, asyncio.CancelledError):
                await tab.closing.aclose()
                raise
            except Exception as error:  # a driver that has died raises a bare Exception
                logger.debug("Rendering %s failed", served.url, exc_info=True)
                await tab.closing.aclose()
                if isinstance(error, TimeoutError) or not (used or await self._is_browser_lost(tab)):
                    raise render_error(_why(error)) from error
        raise render_error("the browser crashed")

    async def _render(
        self, tab: Tab, asked: Request | None, given: dict[str, Any], used: playwright.Page | None
    ) -> Response:
        served = tab.interceptor.served
        tab.may_change |= bool(given)
        methods = given.get("playwright_page_methods") or ()
        methods = list(methods.values() if isinstance(methods, dict) else methods)
        if any(getattr(each, "method", None) in ("screenshot", "pdf") for each in methods):
            tab.interceptor.kinds |= {"image", "font"}
        name = given.get("playwright_context")
        options = given.get("playwright_context_kwargs") or self._context_options.get(name or "default", {})
        name = name or ("default" if "user_data_dir" in options else None)
        options = {"user_agent": self.crawler.settings["USER_AGENT"] or None, **options, **NO_NETWORK}
        options.setdefault("accept_downloads", bool(given))

        if options.keys() & {"storage_state", "user_data_dir", "extra_http_headers"}:
            self._warn_once(_NOT_FOR_PAGES)

        async def prepare(page: playwright.Page, _: Request | None = None) -> None:
            if name or given or "storage_state" in options:
                tab.closing.push_async_callback(close_quietly, page.close if name else page.context.close)
            else:
                tab.closing.push_async_callback(self._pool.release, page, tab)
            tab.closing.callback(tab.interceptor.abandon)
            tab.begin(page, is_live=bool(methods))
            if asked and given.get("playwright_include_page"):
                asked.meta["playwright_page"] = page
            await self._prepare(page, tab.interceptor)
            if not used:
                await self._pool.intercept(page)
            if callback := given.get("playwright_page_init_callback"):
                await load_object(callback)(page, asked)

        ours: dict[str, Any] = {
            "playwright": True,
            "playwright_context": name or uuid4().hex,
            "playwright_context_kwargs": options,
            "playwright_include_page": True,
            "playwright_page_init_callback": prepare,
            "playwright_page_goto_kwargs": {"wait_until": "load" if methods else "commit"}
            | given.get("playwright_page_goto_kwargs", {}),
            "playwright_page_methods": [*methods, PageMethod(_stop)],
        }
        if used:  # scrapy-playwright would only set it up anew
            await prepare(used)
            await used.goto(served.url, wait_until="commit", timeout=SECONDS_TO_REUSE * 1000)
        else:
            with suppress(_LoadedError):
                await super().download_request(
                    Request(served.url, meta=given | ours | {"verbatim_url": True})
                )
        assert tab.page
        await tab.settle(tab.page, part(self.crawler, Renderer).is_shell)
        tab.is_settled = True
        return tab.snapshot.as_response(tab.interceptor.served, tab.page.url if methods else served.url)

    async def _prepare(self, page: playwright.Page, interceptor: Interceptor) -> None:
        served = interceptor.served
        await self._pool.prepare(page, interceptor)
        if items := self._credentials.browser_state.local_storage.get(origin := urls.origin(served.url)):
            await self._pool.fill_local_storage(page, origin, items)
        if not self._credentials.is_signed_in(served.url):  # or a script could carry off the sign-in
            sent = (served.request and served.request.headers.get("Cookie")) or b""
            for pair in filter(None, sent.split(b"; ")):
                name, _, value = pair.decode(errors="replace").partition("=")
                cookie: Any = {"name": name, "value": value, "url": f"{origin}/"}
                with suppress(playwright.Error):  # Chromium is stricter than the jar
                    await page.context.add_cookies([cookie])

    async def _headers_for(self, page: Request, request: playwright.Request) -> dict[str, str] | None:
        if self.abort_request and await ensure_awaitable(self.abort_request(request)):
            self.stats.inc_value("playwright/request_count/aborted")
            return None
        if not self.crawler.settings["PLAYWRIGHT_PROCESS_REQUEST_HEADERS"]:
            return await request.all_headers()
        public = page.headers.copy()
        for name in (*_SECRET_HEADERS, *self._credentials.headers_for(page.url)):
            public.pop(name, None)
        data = {name: getattr(page, name) for name in ("method", "url", "body", "encoding")}
        headers = self.process_request_headers(
            browser_type_name=self.config.browser_type_name,
            playwright_request=request,
            scrapy_request_data=data | {"headers": public},
        )
        return {name.lower(): value for name, value in (await ensure_awaitable(headers)).items()}

    async def _is_browser_lost(self, tab: Tab) -> bool:
        browser: Any = tab.page.context.browser if tab.page else getattr(self, "browser", None)
        with suppress(Exception):
            await (await browser.new_context()).close()
            return False
        await asyncio.sleep(1)  # for scrapy-playwright to hear of it, which it cannot if the driver has died
        if browser and getattr(self, "browser", None) is browser and self.config.restart_disconnected_browser:
            self.context_wrappers.clear()
            delattr(self, "browser")
        return True

    async def close(self) -> None:
        await close_quietly(super().close)
        await self.browser_provider.close()


class LazyProvider:
    """Starts the user's or the stock browser provider when a browser is needed, and anew after a crash."""

    def __init__(self, build: Any, config: Any) -> None:
        self._build, self._config = build, config
        self._provider: Any = None
        self._remedy: str | None = None

    async def launch_browser(self) -> Any:
        return await self._launch(lambda provider: provider.launch_browser())

    async def launch_persistent_context(self, context_kwargs: dict[str, Any]) -> Any:
        options = launch_options(self._config.launch_options | context_kwargs, self._config.browser_type_name)
        return await self._launch(lambda provider: provider.launch_persistent_context(options))

    async def _launch(self, launch: Any) -> Any:
        if self._provider:
            with suppress(Exception):  # its driver may have died
                return await launch(self._provider)
            await self.close()
        if self._remedy:
            raise NoBrowserError(self._remedy)
        try:
            self._provider = self._build()
            await self._provider.start()
            return await launch(self._provider)
        except Exception as error:
            await self.close()
            self._remedy = self._remedy_for(error)
            raise NoBrowserError(self._remedy) from None

    def _remedy_for(self, error: Exception) -> str:
        if self._config.cdp_url or self._config.connect_url:  # it may hold a token, and the error quotes it
            return f"No browser answers at PLAYWRIGHT_{'CDP' if self._config.cdp_url else 'CONNECT'}_URL."
        logger.debug("The browser did not start", exc_info=error)
        if "executable doesn't exist" in str(error).lower():
            return "Install Chromium on PATH, or run: playwright install chromium"
        if "sandboxing failed" in str(error).lower():
            option = """-s PLAYWRIGHT_LAUNCH_OPTIONS='{"chromium_sandbox": false}'"""
            return f"Chromium's sandbox does not work here. For sites that you trust, add {option}"
        return "Chromium did not start: -s LOG_LEVEL=DEBUG shows why."

    async def close(self) -> None:
        provider, self._provider = self._provider, None
        if provider:
            await close_quietly(provider.close)  # the driver takes a browser that it launched with it


class _LoadedError(Exception):
    """Stops scrapy-playwright before it reads the page, which it would do however large or busy that is."""


def _stop(page: playwright.Page) -> None:
    raise _LoadedError


def _why(error: Exception) -> str:
    """Past its first line, Playwright's message quotes what a page method typed."""
    line = str(error).partition("\n")[0][:200].strip()
    if isinstance(error, TimeoutError):
        return line or "it timed out"
    return "it crashed" if line.lower().endswith("crashed") else f"it failed: {line or type(error).__name__}"
