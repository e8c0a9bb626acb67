"""What counts as the same word, for the index, a query and a snippet alike."""

import re
import unicodedata

from webcrawler.web.keywords import fold

#: A word that stands between blocks and clauses, so that no phrase matches across them.
BREAK = "¶"
#: Makes one word of a name's words, so that the index finds the whole name and no part of it.
NAME_JOINER = "·"
#: An index is made anew when this changes. Raise the number with any change to what is indexed, or how.
RULES = f"4, Unicode {unicodedata.unidata_version}"

_BEYOND_ASCII = re.compile(r"([^\x00-\x7f]+)")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR")
_HALF_WIDTH_VOICED = re.compile("[\uff66-\uff9d][\uff9e\uff9f]")
IN_WORD = r"a-z0-9+#\x80-\U0010ffff"
_WORD = re.compile(f"[{IN_WORD}]+")
_BETWEEN_WORDS = re.compile(f"[^{IN_WORD}]+")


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
    if text.isascii():
        return _spell_ascii(text)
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


def indexed(text: str) -> str:
    return spelled(composed(text))


def words_in(spelled_text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(spelled_text))


def as_names(lines: str) -> str:
    """Each line as one word."""
    joined = _BETWEEN_WORDS.sub(NAME_JOINER, f" {indexed(lines)} ").replace(BREAK, f" {NAME_JOINER}")
    return " ".join([name.strip(NAME_JOINER) for name in joined.split(" ")])
