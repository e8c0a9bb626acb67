"""Pages' `data` as a table, with a column for each field."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from webcrawler.reports.csv_table import csv_table

#: By field or topic, all the values that one page, or one element of it, gave.
Data = Mapping[str, list[Any]]

_BETWEEN_VALUES = " | "


class Table(NamedTuple):
    """`rows` can be read once. Each has a value for every column, in their order."""

    columns: list[str]
    rows: Iterator[list[Any]]

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def as_csv(self) -> Iterator[bytes]:
        return csv_table(self.columns, (map(_cell, row) for row in self.rows))

    def as_json_lines(self) -> Iterator[bytes]:
        return (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in self.records())

    def as_json(self) -> Iterator[bytes]:
        yield b"["
        for number, record in enumerate(self.records()):
            yield (b",\n" if number else b"\n") + orjson.dumps(record)
        yield b"\n]\n"


#: By the ending of a file's name, how a table is written to it.
WRITERS: dict[str, Callable[[Table], Iterator[bytes]]] = {
    ".csv": Table.as_csv,
    ".jsonl": Table.as_json_lines,
    ".jl": Table.as_json_lines,
    ".ndjson": Table.as_json_lines,
    ".json": Table.as_json,
}


def table_of_fields(fields: Sequence[str], found: Iterable[tuple[str, Data]]) -> Table:
    """A row for each URL and data in `found`, which has these fields and no others."""
    rows = ([url, *(data[field] for field in fields)] for url, data in found)
    return Table([_unused("url", fields, "page_"), *fields], rows)


def table_of_data(found: Iterable[tuple[str, Data]]) -> Table:
    """A row for each object that was pushed, with a column for each key, or else a row for the page.

    A page's other values stand in each of its rows. The last page may bring a new column, so this reads all
    of `found` first.
    """
    fields: dict[str, None] = {}
    keys: dict[str, None] = {}
    topics: set[str] = set()
    waiting = tempfile.TemporaryFile()  # noqa: SIM115 - `rows` closes it
    for url, data in found:
        plain, objects = _plain_values_and_objects(data)
        fields |= dict.fromkeys(plain)
        for topic, pushed in objects:
            topics.add(topic)
            keys |= dict.fromkeys(pushed)
        if objects or any(plain.values()):
            waiting.write(orjson.dumps([url, plain, objects], option=orjson.OPT_APPEND_NEWLINE))

    columns = list(fields)
    for key in keys:
        columns.append(_unused(key, [*columns, *keys], "item_") if key in fields else key)
    if len(topics) > 1:
        columns.insert(0, _unused("topic", columns, "item_"))

    def rows() -> Iterator[list[Any]]:
        with waiting:
            waiting.seek(0)
            for url, plain, objects in map(orjson.loads, waiting):
                for topic, pushed in objects or [(None, {})]:
                    values = [*(plain.get(field, []) for field in fields), *map(pushed.get, keys)]
                    yield [url, topic, *values] if len(topics) > 1 else [url, *values]

    return Table([_unused("url", columns, "page_"), *columns], rows())


def _plain_values_and_objects(data: Data) -> tuple[dict[str, list[Any]], list[tuple[str, dict[str, Any]]]]:
    plain: dict[str, list[Any]] = {}
    objects = []
    for topic, values in data.items():
        if not values:
            plain[topic] = []
        for pushed in values:
            for value in pushed if isinstance(pushed, list) and _are_objects(pushed) else [pushed]:
                if isinstance(value, dict):
                    objects.append((topic, _flattened(value)))
                else:
                    plain.setdefault(topic, []).append(value)
    return plain, objects


def _are_objects(values: list[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)


def _flattened(pushed: dict[str, Any]) -> dict[str, Any]:
    """`{"offer": {"price": 1}}` as `{"offer.price": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in pushed.items():
        inner = _flattened(value) if isinstance(value, dict) else {}
        for name, each in [(f"{key}.{name}", each) for name, each in inner.items()] or [(key, value)]:
            flat[_unused(name, flat, "item_")] = each
    return flat


def _unused(name: str, taken: Iterable[str], prefix: str) -> str:
    while name in taken:
        name = prefix + name
    return name


def _cell(value: Any) -> Any:
    """Text without the white space that markup puts around it, and several values side by side."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        cells = [cell for cell in map(_cell, value) if cell not in ("", None)]
        return cells[0] if len(cells) == 1 else _BETWEEN_VALUES.join(map(_as_text, cells))
    return _as_text(value) if isinstance(value, dict) else value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
