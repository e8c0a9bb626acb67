"""The crawl's own Scrapy signals, and a quicker way to send the ones that come with each page."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from types import CoroutineType
from typing import Any, cast

from pydispatch import dispatcher  # type: ignore[import-untyped]
from pydispatch.robustapply import robustApply  # type: ignore[import-untyped]
from scrapy import signals
from scrapy.signalmanager import SignalManager
from scrapy.utils.defer import ensure_awaitable
from twisted.python.failure import Failure

logger = logging.getLogger(__name__)

#: A page has been parsed. Arguments: `parsed`.
page_parsed = object()

#: One attempt at a page is over. Arguments: `request`, and `status` or else `error`.
attempt_ended = object()

#: The crawl is over and its results are written. Arguments: `crawl`, a StoredCrawl.
crawl_finished = object()

#: The summary is being put together. A receiver returns a list of (heading, line) pairs to add to it.
summary_notes = object()

_FOR_EACH_PAGE = frozenset(
    {signals.request_reached_downloader, signals.response_received, page_parsed, signals.item_scraped}
)


def heard_signals(crawler: object) -> Collection[object]:
    """The signals that have a receiver, by Scrapy's `connect` or by PyDispatcher's."""
    own = dispatcher.connections.get(id(crawler), {})
    shared = dispatcher.connections.get(id(dispatcher.Any))
    return cast("Collection[object]", own | shared if shared else own)


class QuickSignals(SignalManager):
    """Scrapy's own searches four lists for every signal, and gives each receiver of an item a task."""

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        receivers = self._receivers(signal)
        if receivers is None or (receivers and signal not in _FOR_EACH_PAGE):
            return super().send_catch_log(signal, **kwargs)
        return _call(receivers, signal=signal, sender=self.sender, **kwargs) if receivers else []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if signal not in _FOR_EACH_PAGE or (receivers := self._receivers(signal)) is None:
            return await super().send_catch_log_async(signal, **kwargs)
        results = _call(receivers, signal=signal, sender=self.sender, **kwargs)
        waits = [_awaited(*each) for each in results if each[1] is not None]
        done = [await waits[0]] if len(waits) == 1 else await asyncio.gather(*waits)
        return [each for each in results if each[1] is None] + list(done)

    def _receivers(self, signal: object) -> Sequence[Any] | None:
        """None where some listen to any sender or to any signal."""
        own = dispatcher.connections.get(id(self.sender), {})
        is_plain = id(dispatcher.Any) not in dispatcher.connections and dispatcher.Any not in own
        return own.get(signal, ()) if is_plain else None


def _call(receivers: Sequence[Any], **arguments: Any) -> list[tuple[Any, Any]]:
    results = []
    for receiver in dispatcher.liveReceivers(receivers[:]):
        try:
            results.append((receiver, robustApply(receiver, **arguments)))
        except Exception:
            results.append((receiver, _logged_failure(receiver)))
    return results


async def _awaited(receiver: Any, result: Any) -> tuple[Any, Any]:
    try:
        return receiver, await (result if type(result) is CoroutineType else ensure_awaitable(result))
    except Exception:
        return receiver, _logged_failure(receiver)


def _logged_failure(receiver: Any) -> Failure:
    logger.exception("Error caught on signal handler: %s", receiver)
    return Failure()  # type: ignore[no-untyped-call]
