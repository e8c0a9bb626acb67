"""Asking the extractors about a page before it is fetched, since their answer decides how."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler import meta
from webcrawler.extract.extraction import Extraction
from webcrawler.parts import Component, part
from webcrawler.store.records import Kind


class ExtractorsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        self._extraction = part(crawler, Extraction)
        if not self._extraction.extractors:
            raise NotConfigured

    async def process_request(self, request: Request) -> None:
        ticket = meta.ticket_of(request)
        if ticket and ticket.kind is Kind.PAGE and meta.EXTRACTORS not in request.meta:
            request.meta[meta.EXTRACTORS] = matches = await self._extraction.matching(request.url)
            if matches:
                request.meta[meta.PAGE_BODY_ONLY] = False
