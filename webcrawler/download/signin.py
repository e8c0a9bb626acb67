"""Sending the user's credentials to the start hosts, and to no others."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler.context import context_of
from webcrawler.options.credentials import Credentials
from webcrawler.web import urls
from webcrawler.web.scope import site_of


class SignInMiddleware:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (credentials := context_of(crawler).credentials):
            raise NotConfigured
        return cls(credentials)

    def process_request(self, request: Request) -> None:
        if headers := self._credentials.headers_for(request.url):
            request.headers.update(headers)
            # A renewed cookie is a credential too. One jar would share it with other ports and subdomains.
            request.meta.setdefault("cookiejar", site_of(urls.origin(request.url)))
