"""The downloader middlewares that the crawl's own requests need, where the user has added none.

Scrapy's chain would take a fifth of the time of such a crawl, mostly in middlewares with nothing to do.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Self

from scrapy import Request
from scrapy.downloadermiddlewares.defaultheaders import DefaultHeadersMiddleware
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.downloadermiddlewares.stats import DownloaderStats, get_status_size
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware
from scrapy.http import Headers, Response

from webcrawler.middlewares.admission import AdmissionMiddleware
from webcrawler.middlewares.guard import AddressGuardMiddleware
from webcrawler.middlewares.playwright import PlaywrightMiddleware
from webcrawler.middlewares.redirect import RedirectMiddleware
from webcrawler.web import urls

# They act only on what the user's code puts into a request.
_IDLE = (
    AddressGuardMiddleware,
    AdmissionMiddleware,
    DownloadTimeoutMiddleware,
    HttpAuthMiddleware,
    HttpProxyMiddleware,
    PlaywrightMiddleware,
    RedirectMiddleware,
    UriUserInfoMiddleware,
)
# They give every request the same headers. Our handler decompresses by itself.
_SET_HEADERS = (DefaultHeadersMiddleware, HttpCompressionMiddleware, UserAgentMiddleware)
_AROUND_A_REQUEST = len("  HTTP/1.1\r\nHost: \r\n\r\n")


class ShortChain:
    """In place of Scrapy's DownloaderMiddlewareManager."""

    def __init__(self, middlewares: Sequence[Any]) -> None:
        self._on_request = _methods("process_request", middlewares)
        self._on_response = _methods("process_response", reversed(middlewares))
        self._on_exception = _methods("process_exception", reversed(middlewares))

    @classmethod
    def of(cls, middlewares: Sequence[Any]) -> Self | None:
        """None where one of them is neither ours nor known."""
        needed: list[Any] = []
        setters = [each for each in middlewares if type(each) in _SET_HEADERS]
        for each in middlewares:
            if setters and each is setters[0]:
                needed.append(_ConstantHeaders(setters))
            elif type(each) is DownloaderStats:
                needed.append(_QuickStats(each.stats))
            elif type(each) in _IDLE + _SET_HEADERS:
                continue
            elif type(each).__module__.startswith(f"{__package__}."):
                needed.append(each)
            else:
                return None
        return cls(needed)

    async def download_async(
        self, download: Callable[[Request], Awaitable[Response]], request: Request
    ) -> Response | Request:
        outcome: Any
        try:
            for process in self._on_request:
                if (outcome := process(request)) and (isinstance(outcome, Response) or await outcome):
                    break
            else:
                outcome = await download(request)
            for process in self._on_response:
                if isinstance(outcome := process(request, outcome), Request):
                    break
        except Exception as error:
            if not (
                outcome := next(filter(None, (each(request, error) for each in self._on_exception)), None)
            ):
                raise
        return outcome  # type: ignore[no-any-return]


def _methods(name: str, middlewares: Iterable[Any]) -> list[Callable[..., Any]]:
    return [getattr(each, name) for each in middlewares if hasattr(each, name)]


class _ConstantHeaders:
    def __init__(self, setters: Sequence[Any]) -> None:
        sample = Request("about:blank")
        for each in setters:
            each.process_request(sample)
        self._headers = [(name, name.lower(), values) for name, values in dict.items(sample.headers)]

    def process_request(self, request: Request) -> None:
        given = set(map(bytes.lower, headers := request.headers))
        dict.update(headers, {name: [*values] for name, lower, values in self._headers if lower not in given})


class _QuickStats(DownloaderStats):
    """The same figures, without writing each request out only to take its length."""

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        count, url = self.stats.inc_value, request.url
        count("downloader/request_count")
        count(f"downloader/request_method_count/{request.method}")
        line = request.method + urls.target(url) + urls.host_and_port(url)[0]
        count("downloader/request_bytes", _AROUND_A_REQUEST + len(line) + _size(request.headers))

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        count = self.stats.inc_value
        count("downloader/response_count")
        count(f"downloader/response_status_count/{response.status}")
        head = get_status_size(response.status) + _size(response.headers) + len("\r\n")
        count("downloader/response_bytes", head + len(response.body))
        return response


def _size(headers: Headers) -> int:
    return sum([len(name) + len(": \r\n") + len(each) for name, all_ in dict.items(headers) for each in all_])
