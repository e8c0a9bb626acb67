"""A request that a page makes in the browser, and the answer that it gets."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from scrapy.http import Response

from webcrawler.records import Fetched
from webcrawler.store.records import Ticket
from webcrawler.web import media

#: The crawl speaks for itself in these.
OUR_HEADERS = ("accept-encoding", "accept-language", "connection", "content-length", "host", "user-agent")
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
    url: str
    kind: str  # Playwright's resource type
    page_url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    ticket: Ticket | None = None  # of its latest request
    leader: "Call | None" = None  # another page's call for the same file, whose answer this one will share

    @property
    def is_held_back(self) -> bool:
        """By the crawl's pace and concurrency, which is not the page's fault."""
        ticket = (self.leader or self).ticket
        return ticket is not None and not ticket.sent_at


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    @classmethod
    def of(cls, response: Response | Fetched) -> Self:
        headers = {
            name: ("\n" if name == "set-cookie" else ", ").join(value.decode("latin-1") for value in values)
            for raw_name, values in response.headers.items()
            if (name := raw_name.decode("latin-1").lower()) not in _NOT_PASSED_ON and values
        }
        if "content-type" not in headers:  # Playwright would call it plain text
            headers["content-type"] = media.media_type("", response.body) or "text/plain"
        return cls(response.status, headers, response.body)
