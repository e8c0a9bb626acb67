"""Whether a series of URLs has an end. Its pages cannot tell, so the site is asked for one far beyond them.

An archive answers with an error, a redirect or a last page. An endless calendar makes the page up, and links
onward from it.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from webcrawler.frontier.traps.probes import Cut, Probe, ProbeResult
from webcrawler.web import url_shapes, urls
from webcrawler.web.not_found import PROBE_PREFIX

#: A series that goes on for longer than this counts as endless.
LONGEST_SERIES = 50_000

# Many calendars stop at 1970, 2038, 2100 or 9999, which leaves far too many empty days to call it an end.
_EARLIEST_YEAR = 1800
_YEARS_AHEAD_BY_DAY = 8
_YEARS_AHEAD_BY_MONTH = 200
_YEARS = range(1500, 2500)
_LAST_YEAR = 9999
_SECONDS_A_YEAR = 365 * 86400

_MOST_NUMBERS = 8
_MOST_LABELS, _MOST_LABELS_OF_A_RECORD = 3, 5
_MADE_UP_NAME = f"{PROBE_PREFIX}no-such-page"

_PART = re.compile(r"[^/?&=;]+")
_LAST_PART = re.compile(r"[^/?&=;]+(?=/?$)")
# An escape is matched only so that its digits are passed over.
_NUMBER = re.compile(r"%[0-9a-fA-F]{2}|((?:(?<=[=/])-)?\d+)")
_PACKED_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])([0-3]\d)?")
# A session's id, a hash or a UUID, which is no number to count with although it has digits.
_TOKEN = re.compile(r"(?<=[/=])(?!\d+(?![\w-]))(?:(?=[a-zA-Z]*\d)[a-zA-Z0-9]{12,}|[0-9a-f-]{36})(?![\w-])")


class _Jump(NamedTuple):
    """One of a URL's numbers, and a value far from it."""

    position: int
    to: int


def series_of(url: str) -> str:
    """What the URLs of a series share: all but their tokens and numbers, or else all but the last part."""

    def blank(part: re.Match[str]) -> str:
        numbers = _numbers(f"/{part[0]}")
        return part[0] if not numbers else "-#" if numbers[0] < 0 else "#"

    target = urls.target(url)
    shared = _PART.sub(blank, _TOKEN.sub("*", target))
    return urls.origin(url) + (shared if shared != target else _LAST_PART.sub("*", target))


async def has_end(cuts: Sequence[Cut], earlier: str | None, probe: Probe, *, has_name: bool) -> bool | None:
    """Whether the series of `cuts` ends. None where it is no series that can be asked about.

    `earlier` is a URL from the start of the same group, and `has_name` says if any cut has a rare part.
    """
    cut = cuts[0]
    target = urls.target(cut.url)
    if token := _TOKEN.search(target):
        # Beside a number it may be a signature, without which the site refuses any page.
        is_signed = "?" in target[: token.start()] and _numbers(_TOKEN.sub("*", target))
        return None if is_signed or not has_name else await _refuses_other_names(cut, token, probe)
    if not _numbers(target):
        last = _LAST_PART.search(target)
        return await _refuses_other_names(cut, last, probe) if last and has_name else None

    known = [url for each in cuts for url in (each.url, each.parent)] + [earlier or cut.url]
    counters = _counters(cut.url, known)
    jumps = _jumps_in_time(counters)
    if len(_numbers(target)) > _MOST_NUMBERS or not (jumps or has_name or _is_short(cut.url)):
        return None  # a growing path, or a mix of filters
    if not jumps and await _counts_years(cut, counters, probe):
        return False
    for jump in jumps or _jumps(counters):
        if await _goes_on(cut, jump, probe):
            return False
    # The answers above mean nothing if we have been signed out, or if only a script makes the links.
    parent = await probe(cut.parent)
    return parent is not None and series_of(cut.url) in map(series_of, [parent.url, *parent.links])


async def _refuses_other_names(cut: Cut, name: re.Match[str], probe: Probe) -> bool:
    made_up = urls.origin(cut.url) + name.string[: name.start()] + _MADE_UP_NAME + name.string[name.end() :]
    answer = await probe(made_up)
    if answer is None or (answer.status < 300 and _MADE_UP_NAME in answer.url):
        return False
    # A session's id is checked as well, but it is another one each time.
    parent = await probe(cut.parent)
    return parent is not None and cut.url in [parent.url, *parent.links]


async def _goes_on(cut: Cut, jump: _Jump, probe: Probe) -> bool:
    """Whether the far page links onward. Without an answer, the cut stands."""
    far = _with_number(cut.url, jump)
    if (answer := await probe(far)) is None:
        return True
    if answer.status >= 300:  # a redirect that was not followed leaves the crawl
        return False
    distance = jump.to - _numbers(urls.target(cut.url))[jump.position]
    templates = {_template(far), _template(cut.parent)}
    has_grown = len(_PART.findall(cut.url)) > len(_PART.findall(cut.parent))
    for link in {answer.url, *answer.links}:
        is_longer = len(_PART.findall(link)) > len(_PART.findall(far))
        is_alike = _template(link) in templates or (has_grown and is_longer)
        is_far = any(0 <= (number - jump.to) / distance <= 1 for number in _numbers(urls.target(link)))
        if is_alike and is_far and link.rstrip("/") != far.rstrip("/"):
            return True
    # A site that counts sessions or requests in its URLs links elsewhere each time.
    again = await probe(far)
    return again is None or _links_like(far, again) != _links_like(far, answer)


async def _counts_years(cut: Cut, counters: dict[int, list[int]], probe: Probe) -> bool:
    """Whether it only ends because years do."""
    for position, values in counters.items():
        if values[0] in _YEARS and await _goes_on(cut, _Jump(position, _LAST_YEAR - 20), probe):
            return not await _goes_on(cut, _Jump(position, _LAST_YEAR + 1), probe)
    return False


def _counters(url: str, others: list[str]) -> dict[int, list[int]]:
    """The values, `url`'s first, at each position where its like differ. All positions, if none does."""
    shape = _NUMBER.sub("#", url)
    rows = [_numbers(urls.target(each)) for each in [url, *others] if _NUMBER.sub("#", each) == shape]
    columns = dict(enumerate(map(list, zip(*rows, strict=False))))
    varying = {position: values for position, values in columns.items() if len(set(values)) > 1}
    has_month = any(max(values) <= 53 for values in varying.values())
    years = {position: values for position, values in columns.items() if has_month and values[0] in _YEARS}
    return (varying | years) or columns


def _jumps(counters: dict[int, list[int]]) -> Iterator[_Jump]:
    """Away from zero, since a series that counts towards zero ends there or goes on as another series."""
    for position, values in list(counters.items())[-3:]:
        # An offset must stay a multiple of the page size.
        step = min((high - low for low, high in pairwise(sorted(set(values)))), default=1)
        reach = step * LONGEST_SERIES
        yield _Jump(position, min(values) - reach if values[0] < 0 else max(values) + reach)


def _jumps_in_time(counters: dict[int, list[int]]) -> list[_Jump]:
    """Into the future and the past, if the URLs hold a date. Only its year changes, so it stays a date."""
    small = [max(values) for values in counters.values() if max(values) <= 53]
    for position, values in counters.items():
        value, packed = values[0], [_PACKED_DATE.fullmatch(str(each)) for each in values]
        if value in _YEARS and small:
            year, per_year, is_daily = value, 1, len(small) > 1 or max(small) > 12
        elif packed[0] and all(packed):
            is_daily = bool(packed[0][1])
            per_year = 10_000 if is_daily else 100
            year = value // per_year
        elif unit := _unit_of_timestamps(values):
            per_year, is_daily = unit * _SECONDS_A_YEAR, True
            year = 1970 + value // per_year
        else:
            continue
        future = date.today().year + (_YEARS_AHEAD_BY_DAY if is_daily else _YEARS_AHEAD_BY_MONTH)
        # Steps of four years keep 29 February.
        shifts = max(future - year, 4) // 4 * 4, min(_EARLIEST_YEAR - year, -4) // 4 * 4
        return [_Jump(position, value + shift * per_year) for shift in shifts]
    return []


def _unit_of_timestamps(values: list[int]) -> int | None:
    """1 for Unix times in seconds and 1000 for milliseconds, where they are whole hours apart."""
    for unit in (1, 1000):
        if 10**8 < values[0] / unit < 10**10 and {(each - values[0]) % (3600 * unit) for each in values} == {
            0
        }:
            return unit if len(set(values)) > 1 else None
    return None


def _numbers(target: str) -> list[int]:
    return [int(digits[:30]) for digits in _NUMBER.findall(target) if digits]


def _with_number(url: str, jump: _Jump) -> str:
    target = urls.target(url)
    old = [match for match in _NUMBER.finditer(target) if match[1]][jump.position]
    width = len(old[1]) if old[1].startswith("0") else 0
    return f"{urls.origin(url)}{target[: old.start()]}{jump.to:0{width}}{target[old.end() :]}"


def _is_short(url: str) -> bool:
    """Whether it has too few parts for a mix of filters. Segments that are only a number do not count."""
    segments = urls.target(url).partition("?")[0].split("/")
    labels = [part for part in url_shapes.parts(url) if not (part.isdecimal() and part in segments)]
    is_a_record = "?" not in url and not any(_numbers(label) for label in labels)  # /a/shop/item/7/edit
    return len(labels) <= (_MOST_LABELS_OF_A_RECORD if is_a_record else _MOST_LABELS)


def _template(url: str) -> str:
    return url_shapes.template(url, lambda segment: True)


def _links_like(url: str, answer: ProbeResult) -> set[str]:
    return {link for link in answer.links if _template(link) == _template(url)}
