"""The `urls` file: a list with one URL a line, or a spreadsheet's table with a column of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from webcrawler.errors import BadArgumentError, CrawlError
from webcrawler.options.files import read_text

_SAMPLED_ROWS = 1000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PADDING = " \t\r\n\xa0\ufeff\u200b"
_REMARK = re.compile(r"\s#.*", re.DOTALL)
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
# A host without its scheme. A number, a date or an e-mail address is none.
_HOST = re.compile(
    r"(?:[^\s:@]+:[^\s@]*@)?(?:(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|localhost|\d+(?:\.\d+){3}|\[[\da-f:.]+\]"
    r"|[a-z][\w-]*(?=:\d))(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_FAILED_URL = re.compile(r"/|\S*:/|https?\W", re.IGNORECASE)
# After a space, this could as well be the rest of the URL as a remark.
_REST_OF_A_URL = re.compile(r"\w\.[a-z]{2,5}$|\S[/=]|\?\S")
_TOTAL = re.compile(r"(?:grand |sub)?totals?\b|sum\b", re.IGNORECASE)

_Row = tuple[int, list[str]]  # with its line's number


class UrlList:
    """The file stays one string, as it may have a million lines."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.text = read_text(path, "urls")
        if "\0" in self.text[:1000]:
            raise BadArgumentError("urls", f"{path} is not a text file. Save a spreadsheet as CSV.")
        self._delimiter = self._find_delimiter()
        sample = list(islice(self._rows(self._delimiter), _SAMPLED_ROWS))
        self._has_schemes = any(_SCHEME.search(cell) for _, cells in sample for cell in cells)
        self._column = self._find_column(sample)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """Each URL as it is written, with its line's number."""
        headings: set[str] = set()
        width = 0  # of the heading row, or else of the first row
        has_begun = False
        for number, cells in self._rows(self._delimiter):
            cell = cells[self._column] if self._column < len(cells) else ""
            if url := self._url_in(cell, number, is_alone=len(cells) == 1):
                width = width or len(cells)
                if (
                    self._delimiter in (",", ";")
                    and any(cells[width:])
                    and " " not in cells[self._column + 1]
                ):
                    raise self.bad_line(
                        number, f'has more columns than those above: quote a URL with "{self._delimiter}"'
                    )
                has_begun = True
                yield number, url
            elif not has_begun and not _FAILED_URL.match(cell):
                headings.add(cell)
                width = len(cells) if len(cells) > 1 or cell.isalpha() else 0
            elif cell and cell not in headings and not _TOTAL.match(cell):
                raise self.bad_line(number, "is not an http or https URL")
            elif any(map(_SCHEME.match, cells)):
                raise self.bad_line(number, "has its URL in another column than the rest")

    def bad_line(self, number: int, fault: str) -> CrawlError:
        where = f"line {number} of {self._path}"
        return BadArgumentError(
            "urls", f"{where} {fault}. Give one URL a line, and start other lines with #."
        )

    def _rows(self, delimiter: str | None) -> Iterator[_Row]:
        """The rows that are neither empty nor comments."""
        lines = (match[0] for match in _LINE.finditer(self.text))
        if delimiter is None:
            rows = ((number, [line]) for number, line in enumerate(lines, 1))
        else:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            rows = ((reader.line_num, cells) for cells in reader)
        try:
            for number, cells in rows:
                cells = [cell.strip(_PADDING) for cell in cells]
                if any(cells) and not next(filter(None, cells)).startswith("#"):
                    yield number, cells
        except csv.Error:
            raise BadArgumentError(
                "urls", f"{self._path} has a quotation mark that is never closed."
            ) from None

    def _find_delimiter(self) -> str | None:
        """The one that parts the most rows alike. In a plain list, a comma or semicolon is part of a URL."""
        lines = [cells[0] for _, cells in islice(self._rows(None), _SAMPLED_ROWS)]
        is_table = self._path.suffix.lower() in (".csv", ".tsv")
        scores = {}
        for delimiter in "\t;,|":
            if any(delimiter in line for line in lines) and (
                delimiter == "\t" or (is_table and delimiter != "|") or _parts_columns(delimiter, lines)
            ):
                rows = [cells for _, cells in islice(self._rows(delimiter), _SAMPLED_ROWS)]
                widths = Counter(len(cells) for cells in rows if len(cells) > 1)
                with_urls = sum(any(_is_url(cell) and " " not in cell for cell in cells) for cells in rows)
                scores[delimiter] = max(widths.values(), default=0) + with_urls
        return max(scores, key=scores.__getitem__, default=None)

    def _find_column(self, sample: list[_Row]) -> int:
        """The column that mostly holds URLs. Those with a scheme outrank names that may be hosts."""
        pattern = _SCHEME if self._has_schemes else _HOST
        first = next((at for at, (_, cells) in enumerate(sample) if any(map(pattern.match, cells))), 0)
        body = [cells for _, cells in sample[first:]]
        filled = Counter(column for cells in body for column, cell in enumerate(cells) if cell)
        found = Counter(column for cells in body for column, cell in enumerate(cells) if pattern.match(cell))
        columns = sorted(column for column, count in found.items() if count * 2 > filled[column])
        if len(columns) > 1:
            headings = dict(enumerate(sample[first - 1][1])) if first else {}
            names = [
                f'{at + 1} ("{headings[at][:40]}")' if headings.get(at) else str(at + 1) for at in columns
            ]
            raise BadArgumentError(
                "urls",
                f"{self._path} has several columns of URLs: {' and '.join(names)}. "
                "Keep only the column to crawl.",
            )
        return columns[0] if columns else max(found, key=found.__getitem__, default=0)

    def _url_in(self, cell: str, number: int, *, is_alone: bool) -> str | None:
        """The URL in a cell or a line, without the words around it."""
        if cell.startswith(('"', "'", "<")) and cell.endswith(('"', "'", ">")):
            cell = cell[1:-1].strip()
        if len(cell.split(None, 1)) <= 1:
            return cell if _is_url(cell) else None
        words = _REMARK.sub("", cell).split()
        with_scheme = [at for at, word in enumerate(words) if _SCHEME.match(word)]
        if len(with_scheme) > 1:
            raise self.bad_line(number, "has more than one URL")
        at = with_scheme[0] if with_scheme else 0
        url, rest = words[at], " ".join(words[at + 1 :])
        is_a_title = not with_scheme and rest and self._has_schemes and "/" not in url
        if not _is_url(url) or is_a_title or (at and not is_alone):
            return None
        if rest and (_REST_OF_A_URL.search(rest) or ("?" in url and url[-1].isalpha() and rest[0].islower())):
            if is_alone:
                raise self.bad_line(number, "has a space: write %20 within a URL, or # before a remark")
            return f"{url} {rest}"
        return url


def _is_url(text: str) -> bool:
    return bool(_SCHEME.match(text) or _HOST.match(text))


def _parts_columns(delimiter: str, lines: list[str]) -> bool:
    """Whether it stands where no URL would have it: in a heading, before a URL, or by a quote or a space."""
    having = [bare for line in lines if delimiter in (bare := _REMARK.sub("", line).strip())]
    if len(having) * 2 <= len(lines):
        return False
    mark = re.escape(delimiter)
    ends_a_cell = re.compile(rf'"{mark}|{mark}(?:"|$)|^{mark}|^(?!https?://).*{mark}\s*https?://')
    has_heading = any(not _is_url(line) and not _SCHEME.search(line) for line in having)
    has_words = any(" " in line for line in having) and all(delimiter in line.split()[0] for line in having)
    return has_heading or has_words or any(map(ends_a_cell.search, having))
