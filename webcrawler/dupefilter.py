"""Scrapy's dupefilter, on the frontier's own seen set."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter

from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.seen import SeenUrls
from webcrawler.parts import part
from webcrawler.spiders.requests import TicketRequests, is_from_a_rule


class IdentityDupeFilter(RFPDupeFilter):
    """A rule's link is a repeat if its page is taken. The user's own requests have Scrapy's fingerprints."""

    _seen: SeenUrls
    _requests: TicketRequests

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        dupefilter = cls(
            debug=crawler.settings.getbool("DUPEFILTER_DEBUG"), fingerprinter=crawler.request_fingerprinter
        )
        dupefilter._seen, dupefilter._requests = part(crawler, Frontier).seen, part(crawler, TicketRequests)
        return dupefilter

    def request_seen(self, request: Request) -> bool:
        if is_from_a_rule(request):
            return self._seen.is_taken(request.url)
        is_old = request.method == "GET" and self._seen.was_taken_before_resuming(request.url)
        return is_old or self._requests.was_made_before_resuming(request) or super().request_seen(request)
