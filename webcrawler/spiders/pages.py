"""From a download's outcome to its Page."""

from collections.abc import Collection
from typing import NamedTuple

from scrapy.http import Response

from webcrawler import meta
from webcrawler.context import CrawlContext
from webcrawler.errors import ErrorCode
from webcrawler.items import Page
from webcrawler.parse.options import Hints
from webcrawler.records import Fetched, Parsed
from webcrawler.store.records import Ticket, Visit, timestamp


class ReadResponse(NamedTuple):
    response: Response
    reading: Parsed


async def read_response(
    context: CrawlContext, response: Response, route_anchors: Collection[str] = ()
) -> ReadResponse:
    ticket: Ticket = response.meta[meta.TICKET]
    traps = context.gate.traps
    headers = {name.title(): values for name, values in dict.items(response.headers) if values}
    fetched = Fetched(ticket.url, response.status, headers, response.body, flags=tuple(response.flags))
    hints = Hints(
        stored_digest=ticket.stored.digest if ticket.stored else None,
        wants_fingerprint=bool(traps and traps.wants_text(ticket.url, ticket.mark)),
        may_be_shell=context.options.render == "auto" and "rendered" not in response.flags,
        route_anchors=route_anchors,
    )
    return ReadResponse(response, await context.reader.parse(fetched, hints))


def page_of(context: CrawlContext, read: ReadResponse) -> Page:
    """Also puts the page's links before the gate."""
    response, parsed = read
    if given_up := response.meta.get(meta.GIVEN_UP):
        parsed.fail(ErrorCode.GIVEN_UP, given_up)
    response.meta[meta.NEW_LINKS] = _sift(context, response.meta[meta.TICKET], parsed)
    return parsed.page


def failed_page(context: CrawlContext, ticket: Ticket, error: str) -> Page:
    codes = {"host name not found": ErrorCode.DNS, "connection refused": ErrorCode.CONNECTION_REFUSED}
    code = ErrorCode.TOO_LARGE if "MAXSIZE" in error else codes.get(error, ErrorCode.OTHER)
    _sift(context, ticket, parsed := Parsed(Page(ticket.url)).fail(code, error))
    return parsed.page


def _sift(context: CrawlContext, ticket: Ticket, parsed: Parsed) -> list[str]:
    url_ids, new = context.gate.sift(ticket, parsed)
    page = parsed.page
    page.depth, page.parent, page.fetched_at = ticket.depth, ticket.parent, timestamp()
    vars(page)["visit"] = Visit(
        ticket, [url_ids[n] for n in parsed.link_order], parsed.capture, parsed.error_code
    )
    return new
