"""The crawl's one item, and the one definition of a page's fields."""

from dataclasses import dataclass, field, fields
from typing import Any

# Marks what a page itself holds, as against how one crawl came to it. Each is a column of `content`.
_CONTENT = {"content": True}


@dataclass
class Page:
    """One fetched URL. Its fields are the feed's, in order."""

    url: str
    status: int | None = None
    error: str | None = None
    depth: int | None = None
    parent: str | None = None
    content_type: str | None = field(default=None, metadata=_CONTENT)
    size: int | None = field(default=None, metadata=_CONTENT)
    title: str | None = field(default=None, metadata=_CONTENT)
    description: str | None = field(default=None, metadata=_CONTENT)
    canonical: str | None = field(default=None, metadata=_CONTENT)
    noindex: bool = field(default=False, metadata=_CONTENT)
    redirect: str | None = field(default=None, metadata=_CONTENT)
    links: list[str] = field(default_factory=list)
    keywords: dict[str, int] = field(default_factory=dict)
    data: dict[str, list[Any]] = field(default_factory=dict)
    rendered: bool = field(default=False, metadata=_CONTENT)
    fetched_at: str = ""

    @property
    def failed(self) -> bool:
        return self.error is not None or (self.status or 0) >= 400


CONTENT_FIELDS = tuple(each.name for each in fields(Page) if each.metadata)
