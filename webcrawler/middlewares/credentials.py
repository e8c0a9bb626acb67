"""Sending the user's credentials to the start hosts, and to no others."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler import meta
from webcrawler.options.credentials import Credentials
from webcrawler.parts import Component, part
from webcrawler.web import urls

_ADDED = "webcrawler_credential_names"


class CredentialsMiddleware(Component):
    """A request's own header of the same name stands."""

    def __init__(self, crawler: Crawler) -> None:
        self._credentials = part(crawler, Credentials)
        self._has_jars = crawler.settings.getbool("COOKIES_ENABLED")
        if not self._credentials:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        for name in request.meta.pop(_ADDED, ()):  # this may be a redirect's copy, for another host
            request.headers.pop(name, None)
        given = self._credentials.headers_for(request.url) if urls.is_web(request.url) else {}
        if (ticket := meta.ticket_of(request)) and ticket.is_anonymous:
            # Beside a cookie, other headers may be what lets anybody in, as on a staging site.
            is_kept = self._credentials.has_cookies
            given = {name: value for name, value in given.items() if is_kept and name != "Cookie"}
        uses_jar = self._has_jars and not request.meta.get("dont_merge_cookies")
        added = {
            name: value
            for name, value in given.items()
            if name not in request.headers and not (name == "Cookie" and uses_jar)
        }
        request.headers.update(added)
        request.meta[_ADDED] = list(added)
