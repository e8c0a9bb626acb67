"""A spider middleware that keeps the user's own from rejecting robots.txt, sitemaps and link checks."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawler import meta
from webcrawler.frontier.frontier import Frontier
from webcrawler.parts import Component, part
from webcrawler.responses import to_fetched
from webcrawler.store.records import Kind, Ticket


class AnswersMiddleware(Component):
    """It comes first, and hands each such answer to whoever waits for it."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings["SPIDER_MIDDLEWARES"]:
            raise NotConfigured
        self._dispatcher = part(crawler, Frontier).dispatcher

    def process_spider_input(self, response: Response) -> None:
        if (ticket := response.meta.get(meta.TICKET)) and ticket.kind not in (Kind.PAGE, Kind.REQUEST):
            self._dispatcher.resolve(ticket, to_fetched(response))
            response.meta[meta.TICKET] = Ticket(ticket.url, kind=ticket.kind)  # which nobody waits for
