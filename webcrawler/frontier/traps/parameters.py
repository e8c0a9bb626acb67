"""Query parameters that only reorder a page or change nothing, such as a sorting or a way back to a list.

Once enough pages with a parameter have shown nothing new, its further URLs are held back, so that the plain
URLs go first. Then some of the held URLs are compared with their plain forms, which shows whether the
parameter is redundant. If it is, each plain form is crawled in place of its variants.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache

from webcrawler.frontier.traps.state import ParameterRecord
from webcrawler.web import url_shapes

_REPEATS_BEFORE_HOLDING = 20
# `page=1` changes nothing, and that says nothing of `page=2`. This many values speak for the rest.
MANY_VALUES = 5
_MOST_RECORDS = 5_000


class Parameters:
    """A parameter is judged apart for each shape of path, since `p` may mean a page here and a post there."""

    def __init__(self, records: dict[str, ParameterRecord]) -> None:
        self._records = records
        self._may_hold = bool(records)

    def observe(self, url: str, *, is_repeat: bool) -> None:
        for key, _ in _keyed(url):
            if is_repeat and (key in self._records or len(self._records) < _MOST_RECORDS):
                record = self._records.setdefault(key, ParameterRecord())
                record.repeats += 1
                self._may_hold |= _is_suspect(record)
            elif key in self._records:
                self._records[key].repeats = 0

    def holds(self, url: str) -> bool:
        return any(
            _is_suspect(record) or _is_redundant(record, name, url) for record, _, name in self._of(url)
        )

    def plain_form(self, url: str) -> str:
        """`url` without the parameters that are known to be redundant."""
        # One at a time: of `?id=7&slug=tea` either can go, but not both.
        for record, _, name in list(self._of(url)):
            if _is_redundant(record, name, url):
                url = without(url, [name])
        return url

    def suspects(self, url: str) -> list[tuple[str, str]]:
        """The key and the name of each parameter for which `url` waits to be judged."""
        if self.plain_form(url) != url:
            return []
        return [(key, name) for record, key, name in self._of(url) if _is_suspect(record)]

    def found_redundant(self, key: str, name: str, tested: Collection[str]) -> None:
        record = self._records[key]
        record.tested_values |= {value_of(url, name) for url in tested}
        record.tested_companions |= {companions(url, name) for url in tested}

    def found_to_matter(self, key: str) -> None:
        self._records[key].repeats = 0
        self._records[key].times_cleared += 1

    def _of(self, url: str) -> Iterator[tuple[ParameterRecord, str, str]]:
        for key, name in _keyed(url) if self._may_hold else ():
            if record := self._records.get(key):
                yield record, key, name


def _is_suspect(record: ParameterRecord) -> bool:
    return record.repeats >= _REPEATS_BEFORE_HOLDING << 2 * min(max(record.times_cleared, 0), 20)


def _is_redundant(record: ParameterRecord, name: str, url: str) -> bool:
    values = record.tested_values
    if not values or (len(values) < MANY_VALUES and value_of(url, name) not in values):
        return False
    return any(map(companions(url, name).issuperset, record.tested_companions))


def _keyed(url: str) -> list[tuple[str, str]]:
    """Each parameter's key among the records, and its name."""
    if "?" not in url:
        return []
    shape = _shape_of_path(url.partition("?")[0])
    return [(shape + name, name) for name in dict(pairs(url))]


@lru_cache(1024)
def _shape_of_path(url: str) -> str:
    return url_shapes.template(url, lambda segment: True)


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
