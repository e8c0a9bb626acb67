"""The page that an extractor is working on, by which the bus and the queue know where things come from."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class CurrentPage:
    url: str
    feed: Callable[[list[str]], None]
    pushed: list[tuple[str, Any]] = field(default_factory=list)


current_page: ContextVar[CurrentPage | None] = ContextVar("current_page", default=None)
