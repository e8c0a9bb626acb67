"""Showing a long list a part at a time."""

from collections.abc import Sequence
from typing import Annotated, Generic, TypeVar

from fastapi import Query

Item = TypeVar("Item")
#: A place in a list, as a request names it.
Position = Annotated[int, Query(ge=0, lt=2**31)]


class Part(Generic[Item]):
    """The `size` items around the one at `position`, or the last ones if the list has since shrunk."""

    def __init__(self, items: Sequence[Item], position: int, size: int = 50) -> None:
        self.total = len(items)
        self.start = min(position, max(self.total - 1, 0)) // size * size
        self.items = items[self.start : self.start + size]
        self.end = self.start + len(self.items)
        self.previous = self.start - size if self.start else None
        self.next = self.end if self.end < self.total else None
