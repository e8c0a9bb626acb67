"""Remembering what was worked out from a crawl, for as long as the crawl stays as it is."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from webcrawler.store.reader import StoredCrawl

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    state: Hashable = None
    answer: Any = None


def cached_by_state(
    most: int,
) -> Callable[
    [Callable[Concatenate[StoredCrawl, Arguments], Answer]],
    Callable[Concatenate[StoredCrawl, Arguments], Answer],
]:
    """Keep the `most` latest answers. Requests that ask the same at once wait for one computation."""

    def decorate(
        ask: Callable[Concatenate[StoredCrawl, Arguments], Answer],
    ) -> Callable[Concatenate[StoredCrawl, Arguments], Answer]:
        slot_for = lru_cache(most)(lambda *question, **named: _Slot())

        @wraps(ask)
        def cached(crawl: StoredCrawl, /, *args: Arguments.args, **named: Arguments.kwargs) -> Answer:
            slot = slot_for(crawl.folder, crawl.id, args, tuple(named.items()))
            state = crawl.started_at, crawl.finished_at, crawl.progress.pages, crawl.progress.concluded
            with slot.lock:
                if slot.state != state:
                    slot.answer, slot.state = ask(crawl, *args, **named), state
                return cast("Answer", slot.answer)

        return cached

    return decorate
