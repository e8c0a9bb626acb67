"""Why a page was not rendered."""

NEEDS_A_BROWSER = "needs a browser"


class RenderError(Exception):
    """The page is kept as it was served, with this as its `error`. `why` goes on from "needs a browser"."""

    def __init__(self, why: str = "") -> None:
        super().__init__(f"{NEEDS_A_BROWSER}, {why}" if why else NEEDS_A_BROWSER)


class NoBrowserError(RenderError):
    def __init__(self, remedy: str) -> None:
        super().__init__()
        self.remedy = remedy


class BrowserLostError(RenderError):
    """The whole browser went, perhaps by another page's fault."""

    def __init__(self) -> None:
        super().__init__("but the browser crashed")


class CrawlClosingError(Exception):
    """No more requests are sent, so the page stays in the queue rather than be stored half built."""
