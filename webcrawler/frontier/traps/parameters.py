"""Query parameters that only reorder a page or change nothing, such as a sorting or a way back to a list.

Once enough pages with a parameter have shown nothing new, its further URLs are held back, so that the plain
URLs go first. Then some of the held URLs are compared with their plain forms, which shows whether the
parameter is redundant. If it is, each plain form is crawled in place of its variants.
"""

import re
from collections.abc import Collection
from functools import lru_cache

from webcrawler.frontier.traps.state import ParameterRecord
from webcrawler.web import url_shapes

_REPEATS_BEFORE_HOLDING = 20
# `page=1` changes nothing, and that says nothing of `page=2`. This many values speak for the rest.
MANY_VALUES = 5
_MOST_RECORDS = 5_000
_NAME = re.compile(r"(?:^|&)([^&=]*)=")


class Parameters:
    """A parameter is judged apart for each shape of path, since `p` may mean a page here and a post there."""

    def __init__(self, records: dict[str, ParameterRecord]) -> None:
        self._records = records
        self._watched = self._find_watched()

    def observe(self, url: str, *, is_repeat: bool) -> None:
        for key, _ in _keyed(url):
            if is_repeat and (key in self._records or len(self._records) < _MOST_RECORDS):
                record = self._records.setdefault(key, ParameterRecord())
                record.repeats += 1
                if _is_suspect(record):
                    self._watched[key] = record
            # What is held stays so until it is judged, or a calendar's past would overtake its future.
            elif key in self._records and not _is_suspect(self._records[key]):
                self._records[key].repeats = 0

    def holds(self, url: str) -> bool:
        return any(
            _is_suspect(record) or _is_redundant(record, name, url) for record, _, name in self._of(url)
        )

    def plain_form(self, url: str) -> str:
        """`url` without the parameters that are known to be redundant."""
        # One at a time: of `?id=7&slug=tea` either can go, but not both.
        for record, _, name in self._of(url):
            if _is_redundant(record, name, url):
                url = without(url, [name])
        return url

    def suspects(self, url: str) -> list[tuple[str, str]]:
        """The key and the name of each parameter for which `url` waits to be judged."""
        return [(key, name) for record, key, name in self._of(url) if _is_suspect(record)]

    def found_redundant(self, key: str, name: str, tested: Collection[str]) -> None:
        record = self._records[key]
        record.tested_values |= {value_of(url, name) for url in tested}
        record.tested_companions |= {companions(url, name) for url in tested}

    def found_to_matter(self, key: str) -> None:
        self._records[key].repeats = 0
        self._records[key].times_cleared += 1
        self._watched = self._find_watched()

    def _find_watched(self) -> dict[str, ParameterRecord]:
        """The few that can hold a URL, since every link is checked against them."""
        return {
            key: record
            for key, record in self._records.items()
            if _is_suspect(record) or record.tested_values
        }

    def _of(self, url: str) -> list[tuple[ParameterRecord, str, str]]:
        watched = self._watched
        return [(watched[key], key, name) for key, name in _keyed(url) if key in watched] if watched else []


def _is_suspect(record: ParameterRecord) -> bool:
    return record.repeats >= _REPEATS_BEFORE_HOLDING << 2 * min(max(record.times_cleared, 0), 20)


def _is_redundant(record: ParameterRecord, name: str, url: str) -> bool:
    values = record.tested_values
    if not values or (len(values) < MANY_VALUES and value_of(url, name) not in values):
        return False
    return any(map(companions(url, name).issuperset, record.tested_companions))


def _keyed(url: str) -> list[tuple[str, str]]:
    """Each parameter's key among the records, and its name."""
    path, _, query = url.partition("?")
    return _keys(path, tuple(_NAME.findall(query))) if query else []


@lru_cache(1024)
def _keys(path: str, names: tuple[str, ...]) -> list[tuple[str, str]]:
    shape = url_shapes.template(path, lambda segment: True)
    return [(shape + name, name) for name in dict.fromkeys(names)]


def pairs(url: str) -> list[tuple[str, str]]:
    """The query's names and values, as written."""
    split = [param.partition("=") for param in url.partition("?")[2].split("&")]
    return [(name, value) for name, equals, value in split if equals]


def value_of(url: str, name: str) -> str:
    return dict(pairs(url)).get(name, "")


def companions(url: str, name: str) -> frozenset[str]:
    return frozenset(dict(pairs(url))) - {name}


def without(url: str, names: Collection[str]) -> str:
    path, _, query = url.partition("?")
    if not names:
        return url
    kept = [param for param in query.split("&") if param and param.partition("=")[0] not in names]
    return f"{path}?{'&'.join(kept)}" if kept else path
