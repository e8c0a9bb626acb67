"""Fetching a host's robots.txt, and what each outcome means (RFC 9309, section 2.3.1)."""

from collections.abc import Awaitable, Callable

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.hosts import NO_RULES
from webcrawler.frontier.queues import URGENT
from webcrawler.records import Fetched
from webcrawler.store.records import Kind, Ticket
from webcrawler.web.robots import MAX_ROBOTS_BYTES, RobotsRules

_LEAD_NOWHERE = (ErrorCode.TOO_MANY_REDIRECTS, ErrorCode.INVALID_REDIRECT, ErrorCode.NON_WEB_REDIRECT)


async def fetch_robots(
    follow: Callable[[Ticket], Awaitable[Fetched]], origin: str, agent: str
) -> RobotsRules:
    """Raises FetchError where the file cannot be had, which forbids the whole host."""
    ticket = Ticket(f"{origin}/robots.txt", kind=Kind.ROBOTS, priority=URGENT, ignores_robots=True)
    # One byte more than is read shows that the last line was cut.
    ticket.body_prefix, ticket.max_size = MAX_ROBOTS_BYTES + 1, 2 * MAX_ROBOTS_BYTES
    try:
        fetched = await follow(ticket)
    except FetchError as error:
        if error.code in _LEAD_NOWHERE:
            return NO_RULES
        # `localhost:8000` is taken as https.
        hint = ". A site without TLS needs http:// in its URL" if error.code is ErrorCode.TLS else ""
        raise FetchError(error.code, f"{error}, when asked for robots.txt{hint}") from None
    if fetched.status == 429 or fetched.status >= 500:
        raise FetchError(
            ErrorCode.OTHER, f"robots.txt answered {fetched.status}, which forbids the whole site"
        )
    return RobotsRules(fetched.body, agent, fetched.url) if fetched.status < 300 else NO_RULES
