"""What a page shows, reduced to hashes that tell whether any of it is new."""

import marshal
import re
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from webcrawler.web.urls import origin, target

# ASCII and other scripts are cut apart, since Chinese and Japanese put no space around a number.
_TOKEN = re.compile(r"[a-zA-Z0-9/][a-zA-Z0-9/_.,:;=&%?+-]*|[^\W\x00-\x7f]+")
_ADDRESS = re.compile(r"[/=]")
_CODE = re.compile(r"\d|[a-z][A-Z](?![a-z]{2})|[A-Z]{2}[a-z][A-Z]|[a-z]{40}")
_RANDOM = re.compile(r"(?!\d+$)[a-zA-Z0-9]{6,}")
_AMOUNT = re.compile(r"\d+(?:,\d+)*(?:\.\d+)?(?:,\d+)?")
_PIECE = re.compile(r"[a-zA-Z0-9]+")
_SERIAL_NUMBER = re.compile(r"(?<![a-zA-Z0-9])[a-zA-Z]*?(\d{1,7})(?![a-zA-Z0-9])")
_QUERY_NUMBER = re.compile(r"=(\d+)(?:&|$)")

_PASSAGE_WORDS = 12
_LINE_SALT = 1  # keeps a line of one word apart from that word


class Fingerprint(NamedTuple):
    words: list[int]  # pictures count as words
    figures: list[int]  # numbers, dates and codes: what a program can make up for ever
    tokens: int  # how many of the figures look random
    lines: list[int]  # each block's words, in any order
    passages: list[int]  # the long ones among the lines
    numbers: list[str]  # those in the URL that the text repeats, as in "Page 7"

    @classmethod
    def unpack(cls, packed: bytes) -> "Fingerprint":
        return cls(*marshal.loads(packed))


def fingerprint(url: str, text: str, pictures: Iterable[str] = ()) -> bytes:
    """The packed Fingerprint of a page's visible text, one block a line, and its pictures' addresses."""
    seed = site_seed(url)
    blocks = [_TOKEN.findall(line) for line in set(text.split("\n"))]
    words: dict[str, int] = {}
    figures: set[str] = set()
    for token in set().union(*blocks):
        bare = token.rstrip(".,:;?")
        if _ADDRESS.search(bare):
            continue
        if _CODE.search(bare):
            figures.add(_figure(bare))
        else:
            words[token] = hashed(bare.lower(), seed)
    worded = filter(None, (list(filter(None, map(words.get, block))) for block in blocks))
    line_lengths = {sum(line, _LINE_SALT) & 0xFFFFFFFF: len(line) for line in worded}
    numbers = _SERIAL_NUMBER.findall(target(url))
    shown = {hashed(_picture(address, numbers), seed) for address in pictures}
    return marshal.dumps(
        (
            [*shown.union(words.values())],
            [hashed(figure, seed) for figure in figures],
            sum(map(bool, map(_RANDOM.fullmatch, figures))),
            list(line_lengths),
            [line for line, length in line_lengths.items() if length >= _PASSAGE_WORDS],
            [number for number in numbers if number in figures],
        )
    )


def site_seed(url: str) -> int:
    """Hashes differ between sites, so that one site's text is new on another."""
    return crc32(origin(url).encode())


def hashed(text: str, seed: int) -> int:
    return crc32(text.encode(errors="replace"), seed)


def _figure(code: str) -> str:
    """An amount as it is. Of a date, a time or a UUID only the longest piece, since the rest comes round."""
    return code if _AMOUNT.fullmatch(code) else max(_PIECE.findall(code), key=len)


def _picture(address: str, page_numbers: list[str]) -> str:
    """A picture's query is mostly a cache buster, but for the number that it shares with its page."""
    path, _, query = address.partition("?")
    return " ".join([path, *(number for number in _QUERY_NUMBER.findall(query) if number in page_numbers)])
