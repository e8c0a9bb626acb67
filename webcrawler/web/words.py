"""Counting and comparing words, also in the scripts that put no spaces between them."""

import re

# Thai, Lao, Tibetan, Burmese and Khmer, then kana and Chinese characters.
_SYLLABIC = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
_IDEOGRAPHIC = "\u3040-\u30ff\u3400-\u9fff"
_UNSPACED = re.compile(f"([{_SYLLABIC}]{{1,4}}|[{_IDEOGRAPHIC}])")
_ANY_UNSPACED = re.compile(f"[{_SYLLABIC}{_IDEOGRAPHIC}]")
_SAMPLED = 7


def words_of(text: str) -> list[bytes]:
    """In UTF-8, which is quicker to split and hash.

    Where a script has no spaces, a character or a few stand in for a word.
    """
    # Searching costs more than splitting, and a sample finds any run that is long enough to matter.
    if not text.isascii() and _ANY_UNSPACED.search(text[::_SAMPLED]):
        text = " ".join(_UNSPACED.split(text))
    return text.replace("\xa0", " ").encode().split()
