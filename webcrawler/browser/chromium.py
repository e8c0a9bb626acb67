"""Finding Chromium, and the options that keep it to itself."""

import os
import shutil
from collections.abc import Mapping
from typing import Any

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

# Nothing can listen on port 0, so whatever we do not intercept, such as a WebSocket, goes nowhere.
DEAD_END = {"server": "http://127.0.0.1:0", "bypass": "<-loopback>"}

# Chromium heeds only the last `--disable-features`, so this repeats what we need of Playwright's.
_UNWANTED_FEATURES = (
    # These change requests, or make their own.
    "AimEnabled,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter",
    "NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
    # These get in the way of automation.
    "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,PaintHolding",
    # These start processes for every new window, which nobody will look at.
    "InitialWebUI,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup,WebUIReloadButton",
)
_FLAGS = (
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the same, in the headless shell
    "--disable-quic",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=1024",
)


def find_chromium() -> str | None:
    """The one on PATH. Where there is none, Playwright looks for its own."""
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def launch_options(own: Mapping[str, Any]) -> dict[str, Any]:
    """Ours, overridden by the user's `PLAYWRIGHT_LAUNCH_OPTIONS`."""
    ours = {
        "executable_path": None if "channel" in own else find_chromium(),
        "chromium_sandbox": os.geteuid() != 0,  # as root, Chromium does not start with it
        # The crawl decides when to stop, and closes the browser itself.
        "handle_sigint": False,
        "handle_sigterm": False,
    }
    return {**ours, **own, "args": [*_FLAGS, *own.get("args", ())]}
