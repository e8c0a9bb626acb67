"""Asking the extractors about a page before it is fetched, since their answer decides how."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler import meta
from webcrawler.context import context_of
from webcrawler.extract.extraction import Extraction


class ExtractorsMiddleware:
    def __init__(self, extraction: Extraction) -> None:
        self._extraction = extraction

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (extraction := context_of(crawler).extraction).extractors:
            raise NotConfigured
        return cls(extraction)

    async def process_request(self, request: Request) -> None:
        if meta.TICKET in request.meta and meta.EXTRACTORS not in request.meta:
            request.meta[meta.EXTRACTORS] = matches = await self._extraction.matching(request.url)
            if matches:
                request.meta[meta.PAGE_BODY_ONLY] = False
