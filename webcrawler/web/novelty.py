"""A page's text, reduced to what is needed to tell whether it says anything new."""

import re
from array import array
from zlib import crc32

_WORD = re.compile(r"\b[^\W\d]+\b")


def fingerprint(url: str, text: str) -> bytes:
    """The hashes of the page's words, but for those that only echo its URL."""
    words = set(_WORD.findall(text.lower())).difference(_WORD.findall(url.lower()))
    return array("I", [crc32(word.encode()) for word in words]).tobytes()
