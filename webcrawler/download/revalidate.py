"""Asking only for what has changed since an earlier crawl."""

from typing import Self

import orjson
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response, TextResponse

from webcrawler import meta
from webcrawler.context import CrawlContext, context_of
from webcrawler.store.records import StoredVersion, Ticket
from webcrawler.web import media


class RevalidateMiddleware:
    """Turns a 304 into the stored page, so that nothing after it can tell the difference."""

    def __init__(self, context: CrawlContext) -> None:
        self._pages = context.store.pages
        self._is_fresh = context.options.fresh

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not context_of(crawler).store.has_earlier_crawls:
            raise NotConfigured
        return cls(context_of(crawler))

    def process_request(self, request: Request) -> None:
        ticket: Ticket | None = request.meta.get(meta.TICKET)
        if not ticket:
            return
        # A fresh crawl needs it too, to store an unchanged body once.
        stored = ticket.stored = ticket.stored or self._pages.stored_version(ticket.id)
        if stored and not stored.rendered and not self._is_fresh:
            if stored.etag:
                request.headers[b"If-None-Match"] = stored.etag
            if stored.last_modified:
                request.headers[b"If-Modified-Since"] = stored.last_modified

    def process_response(self, request: Request, response: Response) -> Response:
        ticket: Ticket | None = request.meta.get(meta.TICKET)
        if response.status != 304 or not ticket or not ticket.stored:
            return response
        return self._stored_response(ticket.stored, response)

    def _stored_response(self, stored: StoredVersion, confirmation: Response) -> Response:
        kept = orjson.loads(stored.headers)
        kept |= {"etag": [stored.etag], "last-modified": [stored.last_modified]}
        headers = {name.encode(): [each.encode() for each in values if each] for name, values in kept.items()}
        for name, values in dict.items(confirmation.headers):
            # The rest of a 304's headers are news, but these describe its own empty body.
            if not name.lower().startswith(b"content-"):
                headers[name.lower()] = values
        kind = HtmlResponse if stored.compared[0] in media.HTML_TYPES else TextResponse
        response = kind(confirmation.url, body=self._pages.body(stored.body_id), flags=["revalidated"])
        dict.update(response.headers, headers)  # as the handler does, since Headers' own `update` is slow
        return response
