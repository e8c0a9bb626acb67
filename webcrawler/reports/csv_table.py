"""Writing rows as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from webcrawler.web.harmless import for_spreadsheet

Row = Iterable[object]


def csv_table(header: Row, rows: Iterator[Row]) -> Iterator[bytes]:
    """CSV in which no cell is a formula."""
    yield csv_lines([map(_cell, header)])
    while lines := csv_lines(map(_cell, row) for row in islice(rows, 1000)):
        yield lines


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return for_spreadsheet(value) if isinstance(value, str) else value


def csv_lines(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
