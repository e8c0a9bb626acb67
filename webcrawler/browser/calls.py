"""A request that a page makes in the browser, and the answer that it gets."""

import asyncio
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from scrapy.http import Response

from webcrawler.download.headers import redirect_target
from webcrawler.web import media

# These describe a connection or a coding that the browser never sees, or would have it save the page.
_NOT_PASSED_ON = frozenset(
    {
        "alt-svc",
        "connection",
        "content-disposition",
        "content-encoding",
        "content-length",
        "transfer-encoding",
    }
)


@dataclass(eq=False, slots=True)
class Call:
    """It changes as it follows redirects."""

    url: str
    kind: str  # Playwright's resource type
    page_url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    is_queued: bool = False  # held back by the crawl's pace and concurrency, which is not the page's fault
    leader: "Call | None" = None  # another page's call for the same file, whose answer this one will share
    abandoned: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_held_back(self) -> bool:
        return (self.leader or self).is_queued


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    def redirect_from(self, url: str) -> str | None:
        return redirect_target(url, self.status, self.headers.get("location", "").encode("latin-1"))

    @classmethod
    def of(cls, response: Response) -> Self:
        headers = {
            name: ("\n" if name == "set-cookie" else ", ").join(value.decode("latin-1") for value in values)
            for raw_name, values in response.headers.items()
            if (name := raw_name.decode("latin-1").lower()) not in _NOT_PASSED_ON and values
        }
        if "content-type" not in headers:  # Playwright would call it plain text
            headers["content-type"] = media.media_type("", response.body) or "text/plain"
        return cls(response.status, headers, response.body)
