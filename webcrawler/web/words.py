"""Counting and comparing words, also in the scripts that put no spaces between them."""

import re

# Thai, Lao, Tibetan, Burmese and Khmer, then kana and Chinese characters.
_SYLLABIC = "\u0e00-\u109f\u1780-\u17ff"
_IDEOGRAPHIC = "\u3040-\u30ff\u3400-\u9fff"
# One letter in four ends a word. Were each of a fixed length, an insertion would change all that follow.
_LAST_LETTERS = "".join(map(chr, (*range(0x0E00, 0x10A0, 4), *range(0x1780, 0x1800, 4))))
_RARE_SPACES = "\u1361\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"  # the first is Ethiopic
_SYLLABLES = f"[{_SYLLABIC}]{{0,11}}?[{_LAST_LETTERS}]|[{_SYLLABIC}]{{1,12}}"
_UNSPACED = re.compile(f"({_SYLLABLES}|[{_IDEOGRAPHIC}])|[{_RARE_SPACES}]")
_ANY_UNSPACED = re.compile(f"[{_SYLLABIC}{_IDEOGRAPHIC}{_RARE_SPACES}]")
_SAMPLED = 7


def words_of(text: str) -> list[bytes]:
    """In UTF-8, which is quicker to split and hash.

    Where a script has no spaces, a character or a few stand in for a word.
    """
    # Searching costs more than splitting, and a sample finds any run that is long enough to matter.
    if not text.isascii() and _ANY_UNSPACED.search(text[::_SAMPLED]):
        text = " ".join(filter(None, _UNSPACED.split(text)))
    return text.replace("\xa0", " ").encode().split()
