"""Running extractors on the workers. Their listeners and their queue stay on the coordinator."""

import logging
import pickle
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from typing import Any

import cloudpickle
from scrapy.http import Response

from webcrawler.cluster.exchanges import can_travel, pack
from webcrawler.cluster.member import Member
from webcrawler.cluster.records import Extracted, ExtractionOrder
from webcrawler.cluster.rendering import LIVE_TAB
from webcrawler.cluster.roster import Roster
from webcrawler.extract.current import CurrentPage, current_page
from webcrawler.extract.extraction import Extraction
from webcrawler.extract.extractor import Extractor

logger = logging.getLogger(__name__)


class ClusterExtraction(Extraction):
    def __init__(self, own: Extraction, roster: Roster) -> None:
        super().__init__(own.extractors, own.bus, own.queue, own.tallies)
        self._roster = roster
        self._positions = {id(extractor): position for position, extractor in enumerate(own.extractors)}

    async def run(
        self, extractors: list[Extractor], response: Response, feed: Callable[[list[str]], None]
    ) -> dict[str, list[Any]]:
        if not (extractors and can_travel(response)) or "playwright_page" in response.meta:
            return await super().run(extractors, response, feed)
        positions = [self._positions[id(extractor)] for extractor in extractors]
        heard: list[bytes] = []

        async def run_with(
            member: Member, extract: Callable[[ExtractionOrder], Awaitable[Extracted]]
        ) -> Extracted:
            numbers = count()

            async def hear(topic: str, value: bytes) -> bytes:
                """What a lost worker had pushed is not told to the listeners again."""
                if (number := next(numbers)) >= len(heard):
                    heard.append(pickle.dumps(([], None)))
                    heard[number] = await self._tell(
                        topic, pickle.loads(value), CurrentPage(response.url, feed)
                    )
                return heard[number]

            with member.channel.offering(hear) as listeners:
                return await extract(ExtractionOrder(positions, self.bus.topics, listeners))

        if tab := response.meta.get(LIVE_TAB):
            extracted = await tab.use(run_with)
        else:
            exchange = pack(response)
            extracted = await self._roster.run(
                "extracted",
                lambda member: run_with(member, partial(member.channel.call, "extract", exchange)),
                response.url,
            )
        return self._take_note(extracted, response.url, feed)

    async def _tell(self, topic: str, value: object, page: CurrentPage) -> bytes:
        """What the listeners pushed in turn, and the first one's failure."""
        current_page.set(page)
        failure = None
        try:
            await self.bus.push(topic, value)
        except Exception as error:
            failure = error
        try:
            return bytes(cloudpickle.dumps((page.pushed[1:], failure)))
        except Exception:
            return pickle.dumps((page.pushed[1:], RuntimeError(repr(failure))))

    def _take_note(self, extracted: Extracted, url: str, feed: Callable[[list[str]], None]) -> dict[str, Any]:
        for name, counts in extracted.tallies.items():
            tally = self.tally(name)
            tally.update({event: tally[event] + number for event, number in counts.items()})
        for position, error, frames in extracted.failures:
            self.note_failure(self.extractors[position], url, error, frames)
        if extracted.urls:
            feed(extracted.urls)
        if extracted.data is None:
            logger.error("An extractor ran out of time, and was stopped, on %s", url)
        return extracted.data or {}
