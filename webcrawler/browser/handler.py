"""The download handler for the requests that pages make in the browser."""

import asyncio

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from webcrawler.browser.calls import Call
from webcrawler.handlers.http import HttpHandler

NAME = "browser"
CALL = "webcrawler_browser_call"

# The crawl speaks for itself in these.
_OURS = frozenset(
    {"accept-encoding", "accept-language", "connection", "content-length", "host", "user-agent"}
)


class CallHandler(HttpHandler):
    """Adds what the page put into its request, and hangs up when the page is closed."""

    async def download_request(self, request: Request) -> Response:
        call: Call = request.meta[CALL]
        if call.abandoned.is_set():
            raise IgnoreRequest("its page is closed")
        own = request.replace(headers=_headers(call, request.headers), body=call.body)
        download = asyncio.create_task(super().download_request(own))
        abandonment = asyncio.create_task(call.abandoned.wait())
        call.is_queued = False
        try:
            await asyncio.wait([download, abandonment], return_when=asyncio.FIRST_COMPLETED)
            if not download.done():
                raise IgnoreRequest("its page is closed")
            return download.result()
        finally:
            call.is_queued = True  # for a retry
            download.cancel()
            abandonment.cancel()


def _headers(call: Call, crawls: Headers) -> Headers:
    headers = crawls.copy()
    headers.update({name: value for name, value in call.headers.items() if name not in _OURS})
    # The crawl's jar is up to date with all pages. The browser adds only what this page's scripts set.
    pairs = f"{call.headers.get('cookie', '')}; ".encode() + (crawls.get("Cookie") or b"")
    cookies = {pair.strip().partition(b"=")[0]: pair.strip() for pair in pairs.split(b";") if pair.strip()}
    if cookies:
        headers["Cookie"] = b"; ".join(cookies.values())
    return headers
