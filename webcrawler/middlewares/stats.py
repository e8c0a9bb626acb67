"""Scrapy's `downloader/*` stats for pages, without writing each request out only to take its length."""

from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats, get_header_size

from webcrawler.web import urls

_AROUND_THE_PARTS = len("GET  HTTP/1.1\r\nHost: \r\n\r\n")


class PageStats(DownloaderStats):
    def process_request(self, request: Request) -> None:  # type: ignore[override]
        host, _ = urls.host_and_port(request.url)
        headers = get_header_size(dict(dict.items(request.headers)))
        self.stats.inc_value("downloader/request_count")
        self.stats.inc_value("downloader/request_method_count/GET")
        self.stats.inc_value(
            "downloader/request_bytes", _AROUND_THE_PARTS + len(urls.target(request.url) + host) + headers
        )
