"""What a page's scripts built, and the Scrapy response that stands for it."""

from collections.abc import Sequence
from typing import NamedTuple

from scrapy.http import HtmlResponse, Response

from webcrawler.web import media


class Snapshot(NamedTuple):
    served: Response
    html: bytes = b""  # UTF-8, with open shadow roots as `<template shadowrootmode>`
    text: str = ""
    headings: Sequence[str] = ()  # their ids
    id_links: Sequence[str] = ()  # links to a route that ends in `?id=...`
    redirect: str | None = None

    def as_response(self, original: Response) -> Response:
        """A script's navigation is told as a refresh, which the crawl knows for a redirect."""
        headers = self.served.headers.copy()
        headers.pop("Content-Length", None)
        declared, _ = media.parse_content_type((headers.get("Content-Type") or b"").decode("latin-1"))
        headers["Content-Type"] = (
            f"{declared if declared in media.HTML_TYPES else 'text/html'}; charset=utf-8"
        )
        if self.redirect:
            headers["Refresh"] = f"0; url={self.redirect}"
        return HtmlResponse(
            original.url,
            status=self.served.status,
            headers=headers,
            body=self.html,
            encoding="utf-8",
            flags=[*original.flags, "rendered"],
            request=original.request,
        )
