"""Parsing in the worker pool, on the other cores. A page that defeats the parser costs only itself."""

from collections.abc import Sequence

from webcrawler.errors import ErrorCode
from webcrawler.items import Page
from webcrawler.parse.options import Hints, LazyParser, ParseOptions
from webcrawler.records import Fetched, Parsed
from webcrawler.workers.pool import WorkerDiedError, WorkerPool, spare_cores

_SECONDS_FOR_A_PAGE = 30
# Enough that neither side waits for the other, as the one commits or the other meets a run of large pages.
_MOST_UNPARSED = 200
_MOST_UNPARSED_BYTES = 8 << 20


class ParserPool(WorkerPool[Parsed]):
    def __init__(self, options: ParseOptions, size: int = 0) -> None:
        """Without a `size`, it grows to suit the machine and the work."""
        super().__init__(
            LazyParser(options), size or spare_cores(), seconds=_SECONDS_FOR_A_PAGE, lends_own_core=not size
        )
        self._pages = self._bytes = 0

    @property
    def pages_away(self) -> int:
        """How many pages wait for other processes, as far as that should not hold up new downloads."""
        return min(self._pages, _MOST_UNPARSED) if self._bytes < _MOST_UNPARSED_BYTES else 0

    async def parse(self, fetched: Fetched, hints: Hints) -> Parsed:
        """Raises CrawlError where no worker stays up."""
        self._pages, self._bytes = self._pages + 1, self._bytes + len(fetched.body)
        try:
            return await self.submit(tuple(fetched), tuple(hints))  # which pickle sooner
        except WorkerDiedError:
            page = Page(fetched.url, fetched.status, size=len(fetched.body))
            return Parsed(page).fail(
                ErrorCode.UNREADABLE, "the page could not be read: it stops the HTML parser"
            )
        finally:
            self._pages, self._bytes = self._pages - 1, self._bytes - len(fetched.body)

    async def find_assets(self, fetched: Fetched) -> Sequence[str]:
        """What a style sheet or a script loads in turn."""
        return (await self.parse(fetched, Hints(is_asset=True))).assets

    async def is_shell(self, url: str, html: bytes) -> bool:
        """Whether what a browser has built so far, in UTF-8, still lacks its content."""
        fetched = Fetched(
            url, 200, {b"Content-Type": [b"text/html; charset=utf-8"]}, html, flags=("rendered",)
        )
        return (await self.parse(fetched, Hints(may_be_shell=True))).is_shell
