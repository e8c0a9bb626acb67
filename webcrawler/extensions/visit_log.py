"""The visit log: Visiting and Found, or a timed line for each request."""

import asyncio
from itertools import count

from scrapy import Request
from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler import meta, signals
from webcrawler.console import Console
from webcrawler.options.arguments import Options
from webcrawler.options.starts import Starts
from webcrawler.parts import Component, part
from webcrawler.records import Parsed
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Kind, timestamp
from webcrawler.web.harmless import for_terminal

_NUMBER = "webcrawler_request_number"
_FLUSH_AFTER = 0.05


class _BufferedLog(Component):
    """Writes in batches, since a system call for each line would show in the crawl's speed."""

    style: str

    def __init__(self, crawler: Crawler) -> None:
        if crawler.settings["VISIT_LOG"] != self.style:
            raise NotConfigured
        super().__init__(crawler)
        self._unwritten: list[str] = []
        crawler.signals.connect(self.flush, scrapy_signals.spider_closed)

    def write(self, text: str) -> None:
        if not self._unwritten:
            asyncio.get_running_loop().call_later(_FLUSH_AFTER, self.flush)
        self._unwritten.append(text)

    def flush(self) -> None:
        if self._unwritten:
            part(self.crawler, Console).write_visits("".join(self._unwritten))
            self._unwritten.clear()


class VisitorLog(_BufferedLog):
    style = "visitor"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self.visiting, scrapy_signals.request_reached_downloader)
        crawler.signals.connect(self.found, signals.page_parsed)

    def visiting(self, request: Request) -> None:
        if _is_for_a_page(request) and _NUMBER not in request.meta:
            request.meta[_NUMBER] = 1  # a retry is the same visit
            self.write(f"Visitor: Visiting {request.url}\n")

    def found(self, parsed: Parsed) -> None:
        self.write(f"Visitor: Found on {parsed.page.url} Links{parsed.found}\n")


class RequestLog(_BufferedLog):
    style = "requests"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._numbers = count(1)
        crawler.signals.connect(self.started, scrapy_signals.spider_opened)
        crawler.signals.connect(self.requested, scrapy_signals.request_reached_downloader)
        crawler.signals.connect(self.fetched, signals.attempt_ended)
        crawler.signals.connect(self.finished, signals.crawl_finished)

    def _line(self, text: str) -> None:
        self.write(f"[{timestamp()}] {text}\n")

    def started(self) -> None:
        limit = part(self.crawler, Options).limit
        self._line(
            f'Start crawl "{part(self.crawler, Starts).first}"' + (f" with limit {limit}" if limit else "")
        )

    def requested(self, request: Request) -> None:
        if _is_for_a_page(request):
            number = request.meta[_NUMBER] = next(self._numbers)
            self._line(f'Request (#{number}) "{request.url}"')

    def fetched(self, request: Request, status: int | None, error: str | None) -> None:
        if number := request.meta.pop(_NUMBER, None):
            outcome = f"code {status}" if error is None else f'error "{error.replace(chr(34), chr(39))}"'
            self._line(f'Fetched (#{number}) "{request.url}" with {outcome}')

    def finished(self, crawl: StoredCrawl) -> None:
        self._line(f'Finish crawl "{part(self.crawler, Starts).first}" on count {crawl.progress.pages}')
        if part(self.crawler, Options).results:
            self._line(for_terminal(f'Save the result in "{crawl.folder / "result.json"}"'))
        self.flush()


def _is_for_a_page(request: Request) -> bool:
    return (ticket := meta.ticket_of(request)) is not None and ticket.kind is Kind.PAGE
