"""What Scrapy's HTTP cache must not hold, and what an answer from it spares."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawler import meta
from webcrawler.frontier.frontier import Frontier
from webcrawler.parts import Component, part
from webcrawler.store.records import Kind
from webcrawler.web import urls


class CacheMiddleware(Component):
    """It sees each response just before the cache does."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        self._queues = part(crawler, Frontier).queues

    def process_response(self, request: Request, response: Response) -> Response:
        ticket = meta.ticket_of(request)
        if "cached" in response.flags:
            if url := ticket.url if ticket else urls.parse_typed(request.url):
                host = self._queues.host_of(url)
                host.pace.not_sent()
                self._queues.line_up(host)
        elif "body_dropped" in response.flags or (
            ticket and ticket.body_prefix is not None and ticket.kind is not Kind.ROBOTS
        ):
            request.meta["dont_cache"] = True  # the next to ask may want the whole body
        return response
