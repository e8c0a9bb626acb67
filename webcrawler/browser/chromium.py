"""Finding Chromium, the options that keep it to itself, and the check of the user's own options."""

import os
import shutil
from collections.abc import Mapping
from typing import Any

from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError

# The headless shell comes first: it draws no window, and so takes far less time and memory.
_PROGRAMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)

# Nothing can listen on port 0, so whatever we do not intercept, such as a WebSocket, goes nowhere.
_DEAD_END = {"server": "http://127.0.0.1:0", "bypass": "<-loopback>"}
NO_NETWORK = {"proxy": _DEAD_END, "service_workers": "block"}
NO_OWN_PROXY = "the browser takes no proxy, since the crawl makes its requests: set PROXIES"

# Chromium heeds only the last `--disable-features`, so this repeats what we need of Playwright's.
_UNWANTED_FEATURES = (
    # These change requests, or make their own.
    "AimEnabled,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter",
    "NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
    # These get in the way of automation.
    "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,PaintHolding",
    # These rebuild a tab's insides for every page that it shows.
    "RenderDocument",
    # These start processes for every new window, which nobody will look at.
    "InitialWebUI,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup,WebUIReloadButton",
)
_FLAGS = (
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
    # The first two are Playwright's, likewise. The third saves a process that has no network to serve.
    "--enable-features=CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies,NetworkServiceInProcess2",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the same, in the headless shell
    "--disable-quic",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=1024",
)


def find_chromium(*, with_window: bool = False) -> str | None:
    """The one on PATH. Where there is none, Playwright looks for its own."""
    return next(filter(None, map(shutil.which, _PROGRAMS[with_window:])), None)


def launch_options(own: Mapping[str, Any], browser_type: str = "chromium") -> dict[str, Any]:
    """Ours, overridden by the user's `PLAYWRIGHT_LAUNCH_OPTIONS`."""
    ours: dict[str, Any] = {"handle_sigint": False, "handle_sigterm": False}  # the crawl closes it
    if browser_type != "chromium":
        return {**ours, **own}
    ours["executable_path"] = None if "channel" in own else find_chromium()
    ours["chromium_sandbox"] = os.geteuid() != 0  # as root, Chromium does not start with it
    return {**ours, **own, "args": [*_FLAGS, *own.get("args", ())]}


def check_browser_settings(settings: BaseSettings) -> None:
    """Raises CrawlError. A value may hold a token, and is not shown."""
    if settings["PLAYWRIGHT_CDP_URL"] and settings["PLAYWRIGHT_CONNECT_URL"]:
        raise CrawlError("Set only one of PLAYWRIGHT_CDP_URL and PLAYWRIGHT_CONNECT_URL.")
    for name in ("CDP_KWARGS", "CONNECT_KWARGS", "CONTEXTS", "LAUNCH_OPTIONS"):
        try:
            value = settings.getdict(f"PLAYWRIGHT_{name}")
            if any(each.get("proxy") for each in (value.values() if name == "CONTEXTS" else [value])):
                raise CrawlError(f"Bad PLAYWRIGHT_{name}: {NO_OWN_PROXY}.")
        except (AttributeError, TypeError, ValueError):
            raise CrawlError(f"Bad PLAYWRIGHT_{name}: expected a JSON object.") from None
    for name in ("DOWNLOAD_TIMEOUT", "MAX_CONTEXTS", "MAX_PAGES_PER_CONTEXT"):
        if not str(settings[f"PLAYWRIGHT_{name}"] or 0).isdecimal():
            raise CrawlError(f"Bad PLAYWRIGHT_{name}: expected a whole number.")
