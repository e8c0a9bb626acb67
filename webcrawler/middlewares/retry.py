"""Telling the frontier how each download went, and sending it back where that wants another try."""

from time import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response
from scrapy.utils.misc import load_object

from webcrawler import meta
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.pacing import parse_retry_after
from webcrawler.handlers.errors import fetch_error
from webcrawler.parts import Component, part
from webcrawler.store.records import Kind, Ticket


class RetryMiddleware(Component):
    """It honours Scrapy's settings and `meta` keys, and leaves a request with no ticket to Scrapy's own."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._retries = part(crawler, Frontier).dispatcher.retries
        self._statuses = part(crawler, Frontier).settings.retry_statuses
        self._errors = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
        self._stock = (
            retry.RetryMiddleware.from_crawler(crawler) if settings.getbool("RETRY_ENABLED") else None
        )

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (ticket := _ticket_with_limit(request)):
            return self._stock.process_response(request, response) if self._stock else response
        wait = None
        if response.status >= 400 and (header := response.headers.get("Retry-After")):
            date = (response.headers.get("Date") or b"").decode("latin-1")
            wait = parse_retry_after(header.decode("latin-1"), time(), date)
        if ticket.kind is Kind.PAGE:
            location = response.headers.get("Location") if response.status > 300 else None
            self._retries.look_for_wall(ticket, response.status, location, response.body)
        if self._retries.answered(ticket, response.status, wait):
            return self._again(request, ticket, response.status)
        if ticket.attempts and response.status in self._statuses:
            self.crawler.stats.inc_value("retry/max_reached")
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:
        if not (ticket := _ticket_with_limit(request)):
            return self._stock.process_exception(request, exception) if self._stock else None
        code = fetch_error(exception).code
        if self._retries.failed(ticket, code, is_retryable=isinstance(exception, self._errors)):
            return self._again(request, ticket, code)
        if ticket.attempts:
            self.crawler.stats.inc_value("retry/max_reached")
        return None

    def _again(self, request: Request, ticket: Ticket, reason: object) -> Request:
        self.crawler.stats.inc_value("retry/count")
        self.crawler.stats.inc_value(f"retry/reason_count/{reason}")
        return request.replace(meta=request.meta | {"retry_times": ticket.attempts})


def _ticket_with_limit(request: Request) -> Ticket | None:
    if ticket := meta.ticket_of(request):
        get = request.meta.get
        ticket.max_retries = 0 if get("dont_retry") else get("max_retry_times", ticket.max_retries)
    return ticket
