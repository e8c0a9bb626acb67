"""Telling the request log how each attempt ended. Scrapy has no signal for one that fails."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawler import signals
from webcrawler.handlers.errors import fetch_error
from webcrawler.parts import Component


class AttemptsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        if crawler.settings["VISIT_LOG"] != "requests":
            raise NotConfigured
        self._send = crawler.signals.send_catch_log

    def process_response(self, request: Request, response: Response) -> Response:
        self._send(signals.attempt_ended, request=request, status=response.status, error=None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._send(signals.attempt_ended, request=request, status=None, error=str(fetch_error(exception)))
