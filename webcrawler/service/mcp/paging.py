"""Keeping an answer small enough for a model to read, and saying how to ask for the rest."""

from collections.abc import Iterable
from typing import Annotated, Any

import orjson
from pydantic import Field

ToolAnswer = dict[str, Any]
Offset = Annotated[int, Field(ge=0, le=10**9, description="the last answer's next_offset, to go on")]
Limit = Annotated[int, Field(ge=1, le=200, description="the most entries in this answer")]

MOST_BYTES = 24_000  # of an answer's entries as JSON


def paged(name: str, entries: Iterable[Any], offset: int, limit: int) -> ToolAnswer:
    """As many as fit, under `name`. `entries` start at `offset`. `next_offset` is None after the last."""
    taken: list[Any] = []
    room = MOST_BYTES
    for entry in entries:
        if len(taken) < limit:
            entry = shortened(entry, MOST_BYTES)
            room -= _size(entry)
        if len(taken) == limit or (taken and room < 0):
            return {name: taken, "next_offset": offset + len(taken)}
        taken.append(entry)
    return {name: taken, "next_offset": None}


def shortened(value: Any, most_bytes: int) -> Any:
    """`value`, or where that is too large, with the ends of its longest texts and lists cut off."""
    short, length = value, most_bytes
    while _size(short) > most_bytes and length > 1:
        length = length * 2 // 3
        short = _cut(value, length)
    return short


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each, length) for key, each in value.items()}
    if isinstance(value, str) and len(value) > (most := max(length, 200)):
        return f"{value[:most]}… ({len(value) - most:,} more characters)"
    if isinstance(value, list | tuple):
        rest = [f"… ({len(value) - length:,} more)"] if len(value) > length else []
        return [_cut(each, length) for each in value[:length]] + rest
    return value


def _size(value: Any) -> int:
    return len(orjson.dumps(value))
