"""The class that users subclass to get data out of pages."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable, Iterator
from typing import Any, ClassVar

from webcrawler.extract.bus import DataBus
from webcrawler.extract.queue import UrlQueue


class Extractor(ABC):
    #: True gets its pages from the browser, with the live page at `response.meta["playwright_page"]`.
    render: ClassVar[bool] = False

    def can_crawl(self, url: str) -> bool | Awaitable[bool]:
        """Whether `extract` should get this URL's page. It may be async. By default it gets every page."""
        return True

    @abstractmethod
    async def extract(self, response: Any, bus: DataBus, queue: UrlQueue) -> None:
        """Take what you need from a 2xx page. `response` is Scrapy's, of the class that fits its type.

        An exception here is logged, and costs neither the page nor any other extractor.
        """


class ExtractorSet:
    """The extractors of a crawl. Those that match a page run in this order."""

    def __init__(self, extractors: Iterable[Extractor] = ()) -> None:
        self._extractors: list[Extractor] = []
        for extractor in extractors:
            self.add(extractor)

    def add(self, extractor: Extractor) -> None:
        if not isinstance(extractor, Extractor):
            raise TypeError(f"expected an instance of an Extractor, such as Heading(), not {extractor!r}")
        self._extractors.append(extractor)

    def __iter__(self) -> Iterator[Extractor]:
        return iter(self._extractors)

    def __len__(self) -> int:
        return len(self._extractors)
