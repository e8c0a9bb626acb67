"""Scrapy's redirects, for the user's requests that are no pages. The frontier follows all others."""

from typing import Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import argument_is_required
from w3lib.url import safe_url_string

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


class _LeavesPagesToTheFrontier(redirect.BaseRedirectMiddleware):
    """A user's subclass decides whether and where a page redirects. The frontier then follows it."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        ticket = meta.ticket_of(request)
        if ticket and ticket.kind not in (Kind.PAGE, Kind.REQUEST):
            return response
        process = cast("Any", super()).process_response
        arguments = {"spider": self.crawler.spider} if argument_is_required(process, "spider") else {}
        outcome: Request | Response = await ensure_awaitable(
            process(request=request, response=response, **arguments)
        )
        if not ticket or ticket.kind is Kind.REQUEST:
            return outcome
        is_3xx = 300 <= response.status < 400
        if not isinstance(outcome, Request):
            if is_3xx and outcome.status == response.status and isinstance(self, redirect.RedirectMiddleware):
                request.meta["dont_redirect"] = True
            return outcome
        if outcome.meta.get("redirect_urls") == request.meta.get("redirect_urls"):
            return outcome  # it is to be asked for again
        served = response.headers.get("Location") or b""
        if is_3xx and outcome.url != safe_url_string(response.urljoin(safe_url_string(served))):
            response.headers["Location"] = outcome.url
        return response


def fitted(subclass: type[redirect.BaseRedirectMiddleware]) -> type:
    """A user's subclass of Scrapy's RedirectMiddleware or MetaRefreshMiddleware, made to work with pages."""
    bases = _LeavesPagesToTheFrontier, subclass, _WithOurReferrers
    return type(subclass.__name__, bases, {"__module__": subclass.__module__})
