"""Running a crawl's extractors on its pages."""

import logging
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from inspect import isawaitable
from typing import Any

from scrapy.http import Response

from webcrawler.extract.bus import DataBus
from webcrawler.extract.current import CurrentPage, current_page
from webcrawler.extract.extractor import Extractor
from webcrawler.extract.queue import UrlQueue
from webcrawler.web.harmless import for_terminal
from webcrawler.wording import counted

logger = logging.getLogger(__name__)


@dataclass
class Extraction:
    extractors: list[Extractor] = field(default_factory=list)
    bus: DataBus = field(default_factory=DataBus)
    queue: UrlQueue = field(default_factory=UrlQueue)
    #: By extractor's name, how many pages it `matched`, `pushed` from and `failed` on. Kept across a resume.
    tallies: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [type(extractor).__name__ for extractor in self.extractors]

    async def matching(self, url: str) -> list[Extractor]:
        matches = []
        for extractor in self.extractors:
            try:
                wanted = extractor.can_crawl(url)
                if await wanted if isawaitable(wanted) else wanted:
                    matches.append(extractor)
            except Exception as error:
                self._log_failure(extractor, url, error)
        return matches

    async def run(
        self, extractors: list[Extractor], response: Response, feed: Callable[[list[str]], None]
    ) -> dict[str, list[Any]]:
        """The page's `data`. `feed` takes the URLs that the extractors queue."""
        data: dict[str, list[Any]] = {}
        for extractor in extractors:
            page = CurrentPage(response.url, feed)
            token = current_page.set(page)
            try:
                if isawaitable(outcome := extractor.extract(response, self.bus, self.queue)):
                    await outcome
            except Exception as error:
                self._log_failure(extractor, response.url, error)
            finally:
                current_page.reset(token)
            tally = self.tally(type(extractor).__name__)
            tally["matched"] += 1
            tally["pushed"] += bool(page.pushed)
            for topic, value in page.pushed:
                data.setdefault(topic, []).append(value)
        return data

    def tally(self, name: str) -> dict[str, int]:
        return self.tallies.setdefault(name, {"matched": 0, "pushed": 0, "failed": 0})

    def _log_failure(self, extractor: Extractor, url: str, error: Exception) -> None:
        frames = "".join(traceback.format_tb(error.__traceback__)[1:])
        self.note_failure(extractor, url, f"{type(error).__name__}: {error}", frames)

    def note_failure(self, extractor: Extractor, url: str, error: str, frames: str) -> None:
        tally = self.tally(type(extractor).__name__)
        tally["failed"] += 1
        lines = [f"{type(extractor).__name__} failed on {url}: {error}"]
        if tally["failed"] == 1:  # the same traceback for every page would bury all else
            lines += frames.splitlines()
        logger.error("%s", "\n".join(map(for_terminal, lines)))

    def notes(self) -> Iterator[str]:
        """What the user should know of each extractor that did not simply work."""
        for name in dict.fromkeys(self.names):
            tally = self.tally(name)
            if tally["failed"]:
                yield f"{name} failed on {counted(tally['failed'], 'page')}"
            elif not tally["matched"]:
                yield f"{name} matched no page"
            elif not tally["pushed"]:
                yield f"{name} pushed nothing from {counted(tally['matched'], 'page')}"
