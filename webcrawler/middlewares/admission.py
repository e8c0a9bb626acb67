"""Admission for the requests that no ticket stands behind."""

from collections.abc import Awaitable

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from webcrawler import meta
from webcrawler.errors import FetchError
from webcrawler.fetch.guard import AddressGuard
from webcrawler.frontier.frontier import Frontier
from webcrawler.middlewares.start import add_start
from webcrawler.parts import Component, extra_download_slot, part
from webcrawler.store.records import Kind, Ticket
from webcrawler.web import urls


class AdmissionMiddleware(Component):
    """A pipeline's download, or an awaited request, passes the scheduler by. It waits its turn here."""

    def process_request(self, request: Request) -> Awaitable[None] | None:
        if meta.ticket_of(request):
            return None
        if refusal := request.meta.get(meta.REFUSAL):
            raise IgnoreRequest(refusal)
        url = urls.parse_typed(request.url) if urls.is_web(request.url) else None
        return self._admit(request, urls.without_userinfo(url)) if url else None

    async def _admit(self, request: Request, url: str) -> None:
        frontier, get = part(self.crawler, Frontier), request.meta.get
        is_offsite = frontier.options.hosts and not frontier.admission.is_own(url)
        if is_offsite and not (request.dont_filter or get("allow_offsite")):
            raise IgnoreRequest("it is outside the hosts to crawl")
        if not part(self.crawler, AddressGuard).has_starts:  # `start` awaits it, before it yields any
            add_start(self.crawler, urls.origin(url), gets_credentials=False)
        ticket = Ticket(url, kind=Kind.REQUEST, ignores_robots=get("dont_obey_robotstxt", False))
        try:
            with extra_download_slot(self.crawler):
                await frontier.dispatcher.wait_for_turn(ticket)
        except FetchError as error:
            raise IgnoreRequest(str(error)) from error
