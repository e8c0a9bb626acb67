"""Answers a crawl's requests from a folder of files. `linkcheck` installs it."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from webcrawler.fetch.folder import PLACEHOLDER_ORIGIN, StaticFolder
from webcrawler.web import urls


class FolderMiddleware:
    """STATIC_FOLDER is the `StaticFolder`. Without CHECK_OTHER_SITES, nothing else is requested."""

    def __init__(self, folder: StaticFolder, *, may_go_out: bool) -> None:
        self._folder, self._may_go_out = folder, may_go_out
        # The crawl asks for these at the top of the host, even where the folder lies further down.
        self._hosts_own_files = [
            f"{urls.origin(folder.base_url)}/{name}" for name in ("robots.txt", "sitemap.xml")
        ]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            crawler.settings["STATIC_FOLDER"], may_go_out=crawler.settings.getbool("CHECK_OTHER_SITES")
        )

    def process_request(self, request: Request) -> Response | None:
        if not (self._folder.covers(request.url) or request.url in self._hosts_own_files):
            if self._may_go_out and not request.url.startswith(PLACEHOLDER_ORIGIN):
                return None
            raise IgnoreRequest("it is outside the folder")
        answer = self._folder.answer(request.url, request.method)
        headers = Headers(answer.headers)
        return responsetypes.from_headers(headers)(request.url, answer.status, headers, answer.body)
