"""Asking a site about a URL without making it a page."""

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.dispatcher import next_hop
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.outages import TRIES_DURING_AN_OUTAGE, is_turned_away
from webcrawler.records import Fetched
from webcrawler.store.records import Kind, Ticket

# Of a file that is asked for in place of a page, the headers say enough.
_ENOUGH_OF_A_FILE = 1024


async def probe(frontier: Frontier, url: str, method: str = "GET", *, whole: bool = True) -> Fetched | None:
    """The site's own answer, at the end of any redirects, or None where it gave none.

    It goes only where a page of the crawl may be: a redirect to anywhere else is itself the answer.
    """
    for _ in range(TRIES_DURING_AN_OUTAGE):
        ticket = Ticket(url, kind=Kind.PROBE, method=method, body_prefix=None if whole else _ENOUGH_OF_A_FILE)
        try:
            fetched = await _follow(frontier, ticket)
        except FetchError as error:
            if error.code in (ErrorCode.SKIPPED, ErrorCode.TOO_MANY_REDIRECTS):
                break
            fetched = None
        if fetched and not is_turned_away(fetched.status):
            return fetched
        if await frontier.dispatcher.retries.is_page_at_fault(ticket):
            return None if fetched and fetched.status == 429 else fetched
    return None


async def _follow(frontier: Frontier, ticket: Ticket) -> Fetched:
    def may_be_a_page(url: str) -> bool:
        return not frontier.admission.refusal(Ticket(url, may_be_file=True))

    if not may_be_a_page(ticket.url):
        raise FetchError(ErrorCode.SKIPPED, "it is no URL of this crawl")
    while True:
        fetched = await frontier.dispatcher.fetch(ticket)
        if not (hop := next_hop(ticket, fetched)) or not may_be_a_page(hop.url):
            return fetched
        ticket = hop
