"""What a page shows, reduced to hashes that tell whether any of it is new.

Words are what people write. Figures are what a program can make up for ever: numbers, dates and codes.
Addresses in the text count as neither, since an endless path often echoes its own.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from webcrawler.web.urls import origin, target

_PASSAGE_WORDS = 12

# ASCII and other scripts are cut apart, since Chinese and Japanese put no space around a number.
_TOKEN = re.compile(r"[a-zA-Z0-9/][a-zA-Z0-9/_.:=%?-]*(?:,\d[\d.]*)*|[^\W\x00-\x7f]+")
# A digit, capitals where no camelCase name has them, or a length that no word has.
_FIGURE = re.compile(r"\d|[a-z][A-Z](?![a-z]{2})|[A-Z]{2}[a-z][A-Z]|[a-z]{40}")
_RANDOM = re.compile(r"(?!\d+$)[a-zA-Z0-9]{6,}")
_AMOUNT = re.compile(r"\d+(?:,\d+)*(?:\.\d+)?(?:,\d+)?")
_PIECE = re.compile(r"[a-zA-Z0-9]+")
_SERIAL_NUMBER = re.compile(r"(?<![a-zA-Z0-9])[a-zA-Z]*(\d{1,7})(?![a-zA-Z0-9])")
_QUERY_NUMBER = re.compile(r"=(\d+)(?:&|$)")


class Fingerprint(NamedTuple):
    words: list[int]  # pictures too
    figures: list[int]
    tokens: int  # how many of the figures look random
    lines: list[int]  # each block's words, in any order
    passages: list[int]  # the long ones among the lines
    numbers: list[str]  # those in the URL that the text repeats, as "Page 7" does


def fingerprint(url: str, text: str, pictures: Iterable[str] = ()) -> Fingerprint:
    """Of a page's visible text, one block a line, and its pictures' addresses."""
    seed = site_seed(url)
    blocks = list(map(_TOKEN.findall, set(text.split("\n"))))
    words, figures = _sort_out(set().union(*blocks), seed)
    worded = filter(None, ([*filter(None, map(words.get, block))] for block in blocks))
    # The 1 keeps a line of one word apart from that word.
    line_lengths = {sum(line, 1) & 0xFFFFFFFF: len(line) for line in worded}
    numbers = _SERIAL_NUMBER.findall(target(url))
    repeated = [number for number in numbers if number in figures]
    shown = {hashed(_picture(address, numbers), seed) for address in pictures if address[:5] != "data:"}
    return Fingerprint(
        words=list(shown.union(words.values())),
        figures=[hashed(figure, seed) for figure in figures],
        tokens=sum(map(bool, map(_RANDOM.fullmatch, figures))),
        lines=list(line_lengths),
        passages=[line for line, length in line_lengths.items() if length >= _PASSAGE_WORDS],
        numbers=repeated,
    )


def site_seed(url: str) -> int:
    """Hashes differ between sites, so that one site's text is new on another."""
    return crc32(origin(url).encode())


def hashed(text: str, seed: int) -> int:
    return crc32(text.encode(), seed)


def _sort_out(tokens: set[str], seed: int) -> tuple[dict[str, int], set[str]]:
    """The tokens that are words, each with its hash, and the figures."""
    words, figures = {}, set()
    for token in tokens:
        if "/" in token or "=" in token:
            continue
        bare = token.rstrip(".:?")
        if not _FIGURE.search(bare):
            words[token] = hashed(bare.lower(), seed)
        elif _AMOUNT.fullmatch(bare) or not bare.isascii():
            figures.add(bare)
        else:  # of a date, a time or a UUID only the longest piece, since the rest comes round again
            figures.add(max(_PIECE.findall(bare), key=len))
    return words, figures


def _picture(address: str, page_numbers: list[str]) -> str:
    """A picture's query is mostly a cache buster, but for a number that it shares with its page."""
    path, _, query = address.partition("?")
    return " ".join([path, *(number for number in _QUERY_NUMBER.findall(query) if number in page_numbers)])
