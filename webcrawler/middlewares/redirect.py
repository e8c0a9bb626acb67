"""Scrapy's redirects, for the user's requests that are no pages. The frontier follows all others."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response

from webcrawler import meta
from webcrawler.parts import part
from webcrawler.spiders.requests import TicketRequests
from webcrawler.store.records import Kind


class _WithOurReferrers(redirect.BaseRedirectMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(crawler.settings)
        middleware.crawler = crawler
        return middleware

    def handle_referer(self, request: Request, response: Response) -> None:
        request.headers.pop("Referer", None)
        if referrers := part(self.crawler, TicketRequests).referrers:
            referrers.get_processed_request(request, response)


class _MetaRefresh(_WithOurReferrers, redirect.MetaRefreshMiddleware):
    """Not a middleware of its own, which every page would have to pass."""


class RedirectMiddleware(_WithOurReferrers, redirect.RedirectMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if (ticket := meta.ticket_of(request)) and ticket.kind is not Kind.REQUEST:
            return response
        outcome = super().process_response(request, response)
        if outcome is response and self.crawler.settings.getbool("METAREFRESH_ENABLED"):
            return _MetaRefresh.from_crawler(self.crawler).process_response(request, response)
        return outcome
