"""Telling the request log how each attempt ended. Scrapy has no signal for one that fails."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawler import signals
from webcrawler.handlers.errors import fetch_error


class AttemptsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._send = crawler.signals.send_catch_log

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if crawler.settings["VISIT_LOG"] != "requests":
            raise NotConfigured
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        self._send(signals.attempt_ended, request=request, status=response.status, error=None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._send(signals.attempt_ended, request=request, status=None, error=str(fetch_error(exception)))
