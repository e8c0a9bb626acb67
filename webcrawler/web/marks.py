"""Marking keyword hits in a page's tree, exactly where the crawl counted them."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from turbohtml import Element, Namespace, Node, Text

from webcrawler.web.keywords import KeywordMatcher, fold
from webcrawler.web.text import BLOCK_TAGS, HIDDEN

HIT_ATTRIBUTE = "data-webcrawler-hit"
# A browser shows no markup inside these, so one that holds a hit becomes its plain likeness.
_PLAIN_LIKENESS = {"textarea": "pre", "select": "div", "optgroup": "div", "option": "div"}

Span = tuple[int, int]
#: One block's text nodes and line breaks.
Run = list[Text | Element]


class Marks(NamedTuple):
    counts: dict[str, int]  # as the crawl counted them
    places: int  # hits that overlap share a place


def anchor(place: int) -> str:
    """The id of a place's first `<mark>`. Places count from 1, in page order."""
    return f"webcrawler-hit-{place}"


def mark_hits(root: Element, matchers: Sequence[KeywordMatcher]) -> Marks:
    """Wrap each hit in `<mark>`: in several, where it runs across inline tags."""
    for own in root.select("mark"):
        own.tag = "span"
    counts: Counter[str] = Counter()
    places = 0
    for run in list(_runs(root)):
        texts = [node.data if isinstance(node, Text) else " " for node in run]
        text = "".join(texts)
        folded = fold(" ".join(text.split()))
        if hits := [hit for matcher in matchers for hit in matcher.hits(folded)]:
            counts.update(keyword for keyword, _, _ in hits)
            sources = _sources(text)
            spans = _merged((sources[start][0], sources[end - 1][1]) for _, start, end in hits)
            _wrap(run, texts, spans, first_place=places + 1)
            places += len(spans)
    return Marks(dict(counts), places)


def _runs(root: Element) -> Iterator[Run]:
    """The nodes behind each line of `visible_text`."""
    hidden = set(root.select(HIDDEN))
    run: Run = []
    waiting: list[Node | None] = [None, root]  # None is a block's edge
    while waiting:
        node = waiting.pop()
        if node is None:
            if run:
                yield run
                run = []
        elif isinstance(node, Text):
            run.append(node)
        elif isinstance(node, Element) and node not in hidden:
            if node.tag == "br":
                run.append(node)
            elif node.tag == "rt":  # it does not part the word below it, so it is read last
                waiting[:0] = [None, *reversed(node.children)]
            elif node.tag in BLOCK_TAGS:
                waiting += [None, *reversed(node.children), None]
            else:
                waiting += reversed(node.children)


def _sources(text: str) -> list[Span]:
    """For each character of the text as it is matched, the part of `text` that it came from."""
    sources: list[Span] = []
    needs_space = False
    for word in re.finditer(r"\S+", text):
        start, end = word.span()
        if needs_space:
            sources.append((start - 1, start))
        # The spaces on both sides of a word of invisible characters are matched as one.
        needs_space = bool(fold(word[0])) or not sources
        if word[0].isascii():
            sources += zip(range(start, end), range(start + 1, end + 1), strict=True)
            continue
        for letter in _letters(word[0]):
            sources += [(start, start + len(letter))] * len(fold(letter))
            start += len(letter)
    return sources


def _letters(word: str) -> Iterator[str]:
    """The shortest parts that fold alone as they do together, such as a letter with its accents."""
    letter = word[0]
    for character in word[1:]:
        folded = fold(character)
        stands_alone = folded and not unicodedata.combining(folded[0])
        if stands_alone and fold(letter + character) == fold(letter) + folded:
            yield letter
            letter = ""
        letter += character
    yield letter


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _wrap(run: Run, texts: list[str], spans: list[Span], first_place: int) -> None:
    ends = [end for _, end in spans]
    for node, text, offset in zip(run, texts, accumulate(map(len, texts), initial=0), strict=False):
        if not isinstance(node, Text):
            continue
        parts: list[Node] = []
        done = 0
        for index in range(bisect_right(ends, offset), len(spans)):
            start, end = (edge - offset for edge in spans[index])
            if start >= len(text):
                break
            attributes = {HIT_ATTRIBUTE: str(first_place + index)}
            if start >= 0:
                attributes["id"] = anchor(first_place + index)
            start = max(start, 0)
            parts += Text(text[done:start]), Element(_mark_tag(node), {**attributes}, [Text(text[start:end])])
            done = end
        if parts:
            for ancestor in node.ancestors:
                if isinstance(ancestor, Element) and ancestor.tag in _PLAIN_LIKENESS:
                    ancestor.tag = _PLAIN_LIKENESS[ancestor.tag]
            node.replace_with(*parts, Text(text[done:]))


def _mark_tag(node: Text) -> str:
    """A drawing would not show the text of a `<mark>`."""
    parent = node.parent
    assert isinstance(parent, Element)
    return "tspan" if parent.namespace is Namespace.SVG and parent.tag != "foreignObject" else "mark"
