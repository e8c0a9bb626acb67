"""The browser's life: started or connected to by scrapy-playwright's provider, and again after a crash."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright import async_api as playwright
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import DEFAULT_BROWSER_PROVIDER, Config  # type: ignore[import-untyped]

from webcrawler.browser.chromium import DEAD_END, launch_options
from webcrawler.browser.errors import BrowserLostError, NoBrowserError

logger = logging.getLogger(__name__)

_PROBE = files(__package__).joinpath("probe.js").read_text()
_SECONDS_TO_CLOSE = 10


class Browser:
    def __init__(self, settings: Settings) -> None:
        self._config = config = Config.from_settings(settings)
        config.launch_options = launch_options(config.launch_options)
        self._provider_class = load_object(
            settings["PLAYWRIGHT_BROWSER_PROVIDER"] or DEFAULT_BROWSER_PROVIDER
        )
        self._context_options = {
            "user_agent": settings["USER_AGENT"] or None,
            **config.startup_context_kwargs.get("default", {}),
            "proxy": DEAD_END,
            "service_workers": "block",
            "accept_downloads": False,
        }
        self._provider: Any = None
        self._starting: asyncio.Task[playwright.Browser] | None = None

    async def new_context(self) -> playwright.BrowserContext:
        """A profile of its own, so that no page sees another's storage or shares its process.

        Raises NoBrowserError or BrowserLostError.
        """
        starting = self._starting = self._starting or asyncio.create_task(self._start())
        browser = await asyncio.shield(starting)
        try:
            context = await browser.new_context(**self._context_options)
            await context.add_init_script(_PROBE)
        except Exception as error:  # a driver that has died raises a bare Exception
            if self._starting is starting:
                self._starting = None
            raise BrowserLostError from error
        return context

    async def _start(self) -> playwright.Browser:
        await self._stop()
        self._provider = self._provider_class(self._config)
        try:
            await self._provider.start()
            browser: playwright.Browser = await self._provider.launch_browser()
        except Exception as error:
            logger.debug("The browser did not start", exc_info=not self._remote_setting)
            raise NoBrowserError(self._remedy(str(error))) from None
        return browser

    @property
    def _remote_setting(self) -> str | None:
        if self._config.cdp_url:
            return "PLAYWRIGHT_CDP_URL"
        return "PLAYWRIGHT_CONNECT_URL" if self._config.connect_url else None

    def _remedy(self, problem: str) -> str:
        if self._remote_setting:  # its URL may hold a token, and the problem quotes it
            return f"No browser answers at {self._remote_setting}."
        if "executable doesn't exist" in problem.lower():
            return "Install Chromium on PATH, or run: playwright install chromium"
        if "sandboxing failed" in problem.lower():
            return (
                "Chromium's sandbox does not work here. For sites that you trust, add "
                """-s PLAYWRIGHT_LAUNCH_OPTIONS='{"chromium_sandbox": false}'"""
            )
        return "Chromium did not start: -s LOG_LEVEL=DEBUG shows why."

    async def close(self) -> None:
        if self._starting:
            await close_quietly(self._close_browser(self._starting))
        await self._stop()

    async def _close_browser(self, starting: Awaitable[playwright.Browser]) -> None:
        await (await starting).close()  # of a remote one, only our contexts

    async def _stop(self) -> None:
        """The driver takes a browser that it launched down with it."""
        provider, self._provider = self._provider, None
        if provider:
            await close_quietly(provider.close())


async def close_quietly(closing: Awaitable[object]) -> None:
    """What has crashed or hangs cannot be closed, and must not hold up the crawl."""
    with suppress(Exception):
        await asyncio.wait_for(closing, _SECONDS_TO_CLOSE)
