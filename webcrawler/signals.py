"""The crawl's own Scrapy signals, and a quicker way to send the ones that come with each page."""

import logging
from collections.abc import Callable, Collection
from inspect import ismethod, signature
from typing import Any, cast
from weakref import WeakMethod

from pydispatch import dispatcher  # type: ignore[import-untyped]
from scrapy import signals
from scrapy.signalmanager import SignalManager

logger = logging.getLogger(__name__)

#: A page has been parsed. Arguments: `parsed`.
page_parsed = object()

#: One attempt at a page is over. Arguments: `request`, and `status` or else `error`.
attempt_ended = object()

#: The crawl is over and its results are written. Arguments: `crawl`, a StoredCrawl.
crawl_finished = object()

#: The summary is being put together. A receiver returns a list of (heading, line) pairs to add to it.
summary_notes = object()

_Plan = list[tuple[Callable[[], Any], list[str]]]  # each receiver, weakly held, and its parameters
_FAILED = "Error caught on signal handler: %s"
_KNOWN_MODULES = ("webcrawler.extensions.", "scrapy.extensions.corestats", "scrapy.extensions.feedexport")
_FOR_EACH_PAGE = frozenset(
    {signals.request_reached_downloader, signals.response_received, page_parsed, signals.item_scraped}
)


def heard_signals(crawler: object) -> Collection[object]:
    """The signals that have a receiver, by Scrapy's `connect` or by PyDispatcher's."""
    own = dispatcher.connections.get(id(crawler), {})
    shared = dispatcher.connections.get(id(dispatcher.Any))
    return cast("Collection[object]", own | shared if shared else own)


class QuickSignals(SignalManager):
    """Calls Scrapy's receivers and ours directly. A signal that the user's code hears is sent as usual.

    That way searches four lists, reads each receiver's signature, and gives each receiver of an item a task.
    """

    def __init__(self, sender: object) -> None:
        super().__init__(sender)
        self._plans: dict[object, tuple[list[Any], _Plan | None]] = {}  # by signal, with its receivers

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if (plan := self._plan(signal)) is None:
            return super().send_catch_log(signal, **kwargs)
        for reference, names in plan:
            try:
                reference()(*map(kwargs.__getitem__, names))
            except Exception:
                logger.exception(_FAILED, reference())
        return []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if (plan := self._plan(signal)) is None:
            return await super().send_catch_log_async(signal, **kwargs)
        for reference, names in plan:
            try:
                if waiting := reference()(*map(kwargs.__getitem__, names)):
                    await waiting
            except Exception:
                logger.exception(_FAILED, reference())
        return []

    def _plan(self, signal: object) -> _Plan | None:
        own = dispatcher.connections.get(id(self.sender), {})
        if id(dispatcher.Any) in dispatcher.connections or dispatcher.Any in own:
            return None
        if not (references := own.get(signal)):
            return []
        if signal not in _FOR_EACH_PAGE:
            return None
        if signal not in self._plans or self._plans[signal][0] != references:
            self._plans[signal] = list(references), _plan_for(references)
        return self._plans[signal][1]


def _plan_for(references: list[Any]) -> _Plan | None:
    receivers = list(dispatcher.liveReceivers(references))
    if not all(ismethod(each) and each.__module__.startswith(_KNOWN_MODULES) for each in receivers):
        return None
    return [(WeakMethod(each), list(signature(each).parameters)) for each in receivers]
