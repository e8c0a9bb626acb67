"""Admission for the requests that no ticket stands behind."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from webcrawler import meta
from webcrawler.errors import CrawlClosingError, FetchError
from webcrawler.fetch.guard import AddressGuard
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.robots import fetch_robots
from webcrawler.handlers.errors import fetch_error
from webcrawler.middlewares.start import add_start
from webcrawler.parts import Component, extra_download_slot, part
from webcrawler.records import Fetched
from webcrawler.responses import to_fetched
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.web import urls
from webcrawler.web.robots import RobotsRules


class AdmissionMiddleware(Component):
    """A pipeline's download, or an awaited request, passes the scheduler by. It waits its turn here."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._robots: dict[str, asyncio.Task[RobotsRules]] = {}  # by origin, where the frontier could not ask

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
                if frontier.admission.needs_robots(ticket) and not frontier.admission.refusal(ticket):
                    await self._read_robots(frontier, ticket)
                await frontier.dispatcher.wait_for_turn(ticket)
        except FetchError as error:
            raise IgnoreRequest(str(error)) from error

    async def _read_robots(self, frontier: Frontier, ticket: Ticket) -> None:
        """The frontier's requests go out only while the engine runs, not as the spider opens or closes."""
        if frontier.queues.host_of(ticket.url).robots:
            return
        if self.crawler.engine.running:
            with suppress(CrawlClosingError):
                await frontier.unless_closing(frontier.dispatcher.robots_of(ticket.url))
                return
        if (origin := urls.origin(ticket.url)) not in self._robots:
            fetching = fetch_robots(self._download, origin, frontier.settings.user_agent)
            self._robots[origin] = asyncio.create_task(fetching)
        if not (await self._robots[origin]).allows(ticket.url):
            raise IgnoreRequest(frontier.admission.explain(ticket.url, Reason.ROBOTS))
        ticket.ignores_robots = True

    async def _download(self, ticket: Ticket) -> Fetched:
        known = {"dont_obey_robotstxt": True, "allow_offsite": True, "body_prefix": ticket.body_prefix}
        request = Request(ticket.url, meta=known | {"download_maxsize": ticket.max_size})
        try:
            response = await self.crawler.engine.download_async(request)
        except Exception as error:
            raise fetch_error(error) from error
        return to_fetched(response)
