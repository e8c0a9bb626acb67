"""What counts as the same word, for the index, a query and a snippet alike."""

import re
import unicodedata
from typing import NamedTuple

from webcrawler.web.keywords import fold

#: A word that stands between blocks and clauses, so that no phrase matches across them.
BREAK = "¶"
#: An index is made anew when this changes. Raise the number with any change to how text is spelled.
RULES = f"2, Unicode {unicodedata.unidata_version}"

_BEYOND_ASCII = re.compile(r"([^\x00-\x7f]+)")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR")
_HALF_WIDTH_VOICED = re.compile("[\uff66-\uff9d][\uff9e\uff9f]")
_IN_WORD = r"a-z0-9+#\x80-\U0010ffff"
_TERM = re.compile(r'["“”„](?P<phrase>[^"“”]*)["“”]|(?P<bare>[^\s"“”„]+)')


class _Spellings(dict[int, str]):
    """What stands in the index for each character, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        spelling = self[code] = _spell(chr(code))
        return spelling


def _spell_ascii(text: str) -> str:
    """`+` and `#` become words of their own, which tells `c++` from `c#`."""
    return text.lower().replace("+", " + ").replace("#", " # ").replace("\n", f" {BREAK} ")


def _spell(character: str) -> str:
    if character.isascii():
        return _spell_ascii(character)
    category = unicodedata.category(character)
    width = unicodedata.east_asian_width(character)
    if category == "Cf":  # soft hyphens, joiners and the like
        return ""
    if "\uff01" <= character <= "\uff5e" and category[0] != "P":  # ASCII in full width
        return spelled(unicodedata.normalize("NFKC", character))
    if category[0] == "P" and width in ("W", "H", "F"):
        return f" {BREAK} "
    if character == "\u02bc" or (category[0] not in "LMN" and not (category[0] == "S" and width == "W")):
        return " "
    bare = fold(_ACCENTS.sub("", unicodedata.normalize("NFKD", character))).translate(_UNDECOMPOSED)
    # Where a script has no spaces, each character is a word, and a query's word is a phrase of them.
    is_unspaced = width in ("W", "H") or unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
    return f" {bare} " if is_unspaced or category == "No" else bare


_SPELLINGS = _Spellings()


def composed(text: str) -> str:
    """Each letter and its marks as one character where Unicode has one. NFC text keeps its length."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    return _HALF_WIDTH_VOICED.sub(lambda pair: unicodedata.normalize("NFKC", pair[0]) + "\u200b", text)


def spelled(text: str) -> str:
    """Composed text as it is indexed: in lower case, without accents, and with only ASCII between words."""
    # This is `text.translate(_SPELLINGS)`, but far quicker for text that is mostly ASCII.
    pieces = _BEYOND_ASCII.split(text)
    pieces[::2] = map(_spell_ascii, pieces[::2])
    pieces[1::2] = [run.translate(_SPELLINGS) for run in pieces[1::2]]
    return "".join(pieces)


def original_span(text: str, start: int, end: int) -> tuple[int, int]:
    """The part of `text` that `spelled(text)[start:end]` came from."""
    start, end = _origin(text, start), _origin(text, end - 1) + 1
    while end < len(text) and not _SPELLINGS[ord(text[end])]:  # the last letter's marks
        end += 1
    return start, end


def _origin(text: str, position: int) -> int:
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        if (length := len(spelled(text[low:middle]))) > position:
            high = middle
        else:
            low, position = middle, position - length
    return low


class Term(NamedTuple):
    """Words that must follow each other. The last may be the start of a longer one."""

    words: tuple[str, ...]
    is_prefix: bool

    @property
    def pattern(self) -> re.Pattern[str]:
        """Finds it in spelled text."""
        first, *rest = map(re.escape, self.words)
        # Looking behind after the first word, not before it, lets the search skip ahead to that word.
        start = f"{first}(?<![{_IN_WORD}]{first})"
        end = f"[{_IN_WORD}]*" if self.is_prefix else f"(?![{_IN_WORD}])"
        return re.compile(f"[^{_IN_WORD}]+".join([start, *rest]) + end)


def terms_of(query: str) -> list[Term]:
    """A page must hold all of these. Quotes make a phrase, and `*` ends a prefix; nothing else is syntax."""
    terms = []
    for phrase, bare in _TERM.findall(composed(" ".join(query.split()))):
        clauses = [spelled(phrase)] if phrase else spelled(bare.lstrip("+")).split(BREAK)
        for number, clause in enumerate(clauses, 1):
            if words := tuple(re.findall(f"[{_IN_WORD}]+", clause.strip(f" {BREAK}"))):
                terms.append(Term(words, (phrase or bare).endswith("*") and number == len(clauses)))
    return list(dict.fromkeys(terms))
