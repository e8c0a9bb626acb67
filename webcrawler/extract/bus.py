"""Where extractors put what they find."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from inspect import isawaitable
from typing import Any

import orjson
from itemadapter import ItemAdapter, is_item

from webcrawler.extract.current import current_page


@dataclass(frozen=True, slots=True)
class Datagram:
    """One pushed value. `url` is the page it came from, or None if no extractor pushed it."""

    topic: str
    url: str | None
    data: Any


Listener = Callable[[Datagram], object]


class DataBus:
    def __init__(self) -> None:
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)

    @property
    def topics(self) -> list[str]:
        """Those that have listeners."""
        return list(self._listeners)

    def listen(self, topic: str, listener: Listener) -> None:
        """Have `listener`, plain or async, called with a Datagram for each value pushed to `topic`."""
        self._listeners[topic].append(listener)

    async def push(self, topic: str, data: Any) -> None:
        """Add `data` to the page's `data`, and return when every listener has had it.

        Listeners get the value itself, in the order that they were added; the page gets a JSON copy.
        If one fails the others still run, and then its exception is raised here.
        """
        page = current_page.get()
        if page:
            page.pushed.append((str(topic), _json_copy(data)))
        datagram = Datagram(topic, page.url if page else None, data)
        failures = []
        for listener in self._listeners.get(topic, ()):
            try:
                if isawaitable(outcome := listener(datagram)):
                    await outcome
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]


def _json_copy(data: Any) -> Any:
    return orjson.loads(orjson.dumps(data, default=_plainer, option=orjson.OPT_NON_STR_KEYS))


def _plainer(value: Any) -> Any:
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    return ItemAdapter(value).asdict() if is_item(value) else str(value)
