"""The crawl's one item."""

from dataclasses import dataclass, field
from typing import Any

from webcrawler.store.records import Visit

#: How the `error` of a page begins that was kept as it was served, since it could not be rendered.
NEEDS_A_BROWSER = "needs a browser"


@dataclass
class Page:
    """One fetched URL. Its fields are the feed's, in order."""

    url: str
    status: int | None = None
    error: str | None = None
    depth: int | None = None
    parent: str | None = None
    content_type: str | None = None
    size: int | None = None
    title: str | None = None
    description: str | None = None
    canonical: str | None = None
    noindex: bool = False
    redirect: str | None = None
    links: list[str] = field(default_factory=list)
    keywords: dict[str, int] = field(default_factory=dict)
    data: dict[str, list[Any]] = field(default_factory=dict)
    rendered: bool = False
    fetched_at: str = ""

    def __post_init__(self) -> None:
        # For the pipelines, and so not a field. None for a page that is stored already.
        self.visit: Visit | None = None

    @property
    def failed(self) -> bool:
        return self.error is not None or (self.status or 0) >= 400

    @property
    def needs_a_browser(self) -> bool:
        return (self.error or "").startswith(NEEDS_A_BROWSER)
