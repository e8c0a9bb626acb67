"""Finding keywords in visible text, as a browser's Find does."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ahocorasick_rs import AhoCorasick, Implementation

_LONGEST_WITH_LISTED_OVERLAPS = 60
_MOST_LETTERS_FOR_A_DFA = 20_000
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_SPACES = re.compile("  +")
_LOOK_ALIKES = (("\u2018", "'"), ("\u2019", "'"), ("\u201c", '"'), ("\u201d", '"'), ("i\u0307", "i"))
# Thai, Lao, Khmer, kana and ideographs are written without spaces, so any of their letters may end a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)


def fold(text: str) -> str:
    """The form in which two spellings that Find takes as the same are equal."""
    if text.isascii():
        return text.lower()
    # Line by line, since one © would otherwise send a whole page the slow way.
    return "\n".join([line.lower() if line.isascii() else _fold_line(line) for line in text.split("\n")])


def _fold_line(text: str) -> str:
    text = text.casefold()
    for written, plain in _LOOK_ALIKES:
        text = text.replace(written, plain)
    text, removed = _UNSEEN.subn("", text)
    return unicodedata.normalize("NFC", _SPACES.sub(" ", text) if removed else text)


def _continues_word(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character == "_"
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)


def _splits_word(text: str, position: int) -> bool:
    return (
        0 < position < len(text) and _continues_word(text[position]) and _continues_word(text[position - 1])
    )


def _overlaps(pattern: str) -> list[str]:
    """The texts in which two hits of it overlap, such as `testest`. A long one may have too many to list."""
    if len(pattern) > _LONGEST_WITH_LISTED_OVERLAPS:
        return [pattern]
    return [
        pattern[:shift] + pattern for shift in range(1, len(pattern)) if pattern.startswith(pattern[shift:])
    ]


class KeywordMatcher:
    """Finds any number of keywords in one pass. Hits of one keyword never overlap; those of two may."""

    def __init__(self, keywords: Iterable[str], *, whole_words: bool = False) -> None:
        self._keywords_of: defaultdict[str, list[str]] = defaultdict(list)  # `Tea` and `tea` are one pattern
        for keyword in dict.fromkeys(keywords):
            if pattern := " ".join(fold(keyword).split()):
                self._keywords_of[pattern].append(keyword)
        self._overlapping: defaultdict[str, set[str]] = defaultdict(set)  # the patterns, by each overlap
        for pattern in self._keywords_of:
            for overlap in _overlaps(pattern):
                self._overlapping[overlap].add(pattern)
        self._patterns = list(dict.fromkeys([*self._keywords_of, *self._overlapping]))
        # A DFA is twice as quick, and takes up to a kilobyte for each letter.
        kind = Implementation.DFA if sum(map(len, self._patterns)) < _MOST_LETTERS_FOR_A_DFA else None
        self._automaton = AhoCorasick(self._patterns, store_patterns=True, implementation=kind)
        self._spelt_otherwise = {each for each in self._patterns if self._keywords_of[each] != [each]}
        self._whole_words = whole_words

    def hits(self, folded: str) -> Iterator[tuple[str, int, int]]:
        """The keyword, start and end of each hit in visible text that `fold` has been applied to."""
        ends: dict[int, int] = {}
        for index, start, end in self._automaton.find_matches_as_indexes(folded, overlapping=True):
            if start < ends.get(index, 0):
                continue
            if self._whole_words and (_splits_word(folded, start) or _splits_word(folded, end)):
                continue
            ends[index] = end
            for keyword in self._keywords_of[self._patterns[index]]:
                yield keyword, start, end

    def count(self, text: str) -> dict[str, int]:
        """How often each keyword that occurs in visible `text` does so."""
        folded = fold(text)
        if self._whole_words:
            return dict(Counter([keyword for keyword, _, _ in self.hits(folded)]))
        # No hit needs judging by its place, so they are counted without a step of Python for each.
        found = dict(Counter(self._automaton.find_matches_as_strings(folded, overlapping=True)))
        for overlap in self._overlapping.keys() & found:
            found.update({pattern: folded.count(pattern) for pattern in self._overlapping[overlap]})
        if self._spelt_otherwise.isdisjoint(found):
            return found
        return {keyword: count for pattern, count in found.items() for keyword in self._keywords_of[pattern]}
