"""Ends the parts of a site that go on for ever without bringing anything new."""

import re
from array import array

import orjson

PATIENCE = 150

_NUMBER = re.compile(r"\d+")


def pattern(url: str) -> str:
    """The readable pattern under which cut URLs are grouped."""
    path, _, query = url.partition("?")
    scheme, _, host, *segments = path.split("/")
    section = _NUMBER.sub("*", segments[0]) + ("/**" if segments[1:] else "")
    return f"{scheme}//{host}/{section}{'?*' if query else ''}"


class Traps:
    def __init__(self, saved: bytes | None = None) -> None:
        self._idle: dict[str, int] = orjson.loads(saved) if saved else {}
        self._words: set[int] = set()

    def wants_text(self, url: str, mark: int) -> bool:
        return mark > 3

    def observe(self, url: str, mark: int, fingerprint: bytes | None, new_links: list[str]) -> int:
        """Take note of a fetched page, and return the mark that its links carry."""
        known = len(self._words)
        self._words.update(array("I", fingerprint or b""))
        kind = pattern(url)
        if len(self._words) > known:
            self._idle.pop(kind, None)
            return 0
        self._idle[kind] = self._idle.get(kind, 0) + 1
        return mark + 1

    def cuts(self, url: str, mark: int) -> bool:
        return mark > 30 and self._idle.get(pattern(url), 0) > PATIENCE

    def save(self) -> bytes:
        return orjson.dumps(self._idle)
