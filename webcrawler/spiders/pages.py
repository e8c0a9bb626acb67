"""From a download's outcome to its Page."""

from collections.abc import Collection
from typing import NamedTuple

from scrapy.http import Response

from webcrawler import meta
from webcrawler.context import CrawlContext
from webcrawler.download.headers import pick_headers
from webcrawler.items import Page
from webcrawler.parse.messages import READ_HEADERS, Job, Reading
from webcrawler.store.records import Ticket, Visit, timestamp

_HEADERS = frozenset(name.encode() for name in (*READ_HEADERS, "etag", "last-modified", "content-length"))


class ReadResponse(NamedTuple):
    response: Response
    headers: dict[str, list[str]]
    reading: Reading


async def read_response(
    context: CrawlContext, response: Response, route_anchors: Collection[str] = ()
) -> ReadResponse:
    ticket: Ticket = response.meta[meta.TICKET]
    headers = pick_headers(response, _HEADERS)
    traps, rendered = context.gate.traps, "rendered" in response.flags
    job = Job(
        ticket.url,
        response.status,
        {name: values for name, values in headers.items() if name in READ_HEADERS},
        response.body,
        rendered=rendered,
        stored_digest=ticket.stored.digest if ticket.stored else None,
        wants_fingerprint=bool(traps and traps.wants_text(ticket.url, ticket.mark)),
        may_be_shell=context.options.render == "auto" and not rendered,
        route_anchors=route_anchors,
    )
    return ReadResponse(response, headers, await context.reader.read(job))


def page_of(context: CrawlContext, read: ReadResponse) -> Page:
    """Also puts the page's links before the gate."""
    response, headers, reading = read
    ticket: Ticket = response.meta[meta.TICKET]
    etag, last_modified, length = (
        headers.pop(name, [""])[0] for name in ("etag", "last-modified", "content-length")
    )
    url_ids, response.meta[meta.NEW_LINKS] = context.gate.sift(ticket, reading)

    size: int | None = len(response.body)
    if "body_dropped" in response.flags:
        size = int(length) if length.isdecimal() and len(length) < 19 else None
    page = Page(
        url=ticket.url,
        status=response.status,
        error=reading.error or response.meta.get(meta.GIVEN_UP),
        depth=ticket.depth,
        parent=ticket.parent,
        content_type=reading.content_type,
        size=size,
        title=reading.title,
        description=reading.description,
        canonical=reading.canonical,
        noindex=reading.noindex,
        redirect=reading.redirect,
        links=list(reading.links),
        keywords=dict(reading.keywords),
        rendered="rendered" in response.flags,
        fetched_at=timestamp(),
    )
    page.visit = visit = Visit(ticket, list(map(url_ids.__getitem__, reading.link_order)))
    if reading.digest:
        visit.headers, visit.digest, visit.packed_body = headers, reading.digest, reading.packed_body
        if response.status == 200:  # a 304 stands for a 200
            visit.etag, visit.last_modified = etag or None, last_modified or None
    return page


def failed_page(context: CrawlContext, ticket: Ticket, error: str) -> Page:
    context.gate.sift(ticket, Reading())
    page = Page(ticket.url, error=error, depth=ticket.depth, parent=ticket.parent, fetched_at=timestamp())
    page.visit = Visit(ticket)
    return page
