"""Marking hits in a page's tree: keywords, a search's words, or the elements that a finding is about."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from operator import eq
from typing import NamedTuple

from turbohtml import Element, Namespace, Node, Text

from webcrawler.web.keywords import KeywordMatcher, fold
from webcrawler.web.text import BLOCK_TAGS, HIDDEN

HIT_ATTRIBUTE = "data-webcrawler-hit"
# A browser shows no markup inside these, so one that holds a hit becomes its plain likeness.
_PLAIN_LIKENESS = {"textarea": "pre", "select": "div", "optgroup": "div", "option": "div"}

_CONTEXT = 60  # letters on each side of a place
_NOT_LETTERS = re.compile(r"\W+")
_QUOTED = 300  # characters of an element's markup

Span = tuple[int, int]
#: Gives the hits in one block's text, which has its white space as written.
Finder = Callable[[str], Iterable[Span]]
#: One block's text nodes and line breaks.
Run = list[Text | Element]


class Place(NamedTuple):
    """Where a hit is, by the letters around it. Hits that overlap share a place."""

    before: str = ""
    after: str = ""  # from the hit's first letter on

    def likeness(self, other: "Place") -> int:
        """How many characters in a row the two have in common, outwards from the hit."""
        sides = map(eq, self.before[::-1], other.before[::-1]), map(eq, self.after, other.after)
        return sum(sum(takewhile(bool, side)) for side in sides)

    @classmethod
    def at(cls, text: str, start: int) -> "Place":
        before, after = text[max(start - 8 * _CONTEXT, 0) : start], text[start : start + 8 * _CONTEXT]
        # A snippet has its own spacing, and lacks ornaments such as a heading's ¶.
        return cls(_NOT_LETTERS.sub("", before)[-_CONTEXT:], _NOT_LETTERS.sub("", after)[:_CONTEXT])


def anchor(place: int) -> str:
    """The id of a place's first `<mark>`. Places count from 1, in page order."""
    return f"webcrawler-hit-{place}"


def keyword_finder(matchers: Sequence[KeywordMatcher]) -> Finder:
    """Finds keywords exactly where the crawl counted them."""

    def find(text: str) -> list[Span]:
        folded = fold(" ".join(text.split()))
        hits = [hit for matcher in matchers for hit in matcher.hits(folded)]
        sources = _sources(text) if hits else []
        return [(sources[start][0], sources[end - 1][1]) for _, start, end in hits]

    return find


def mark_text(root: Element, find: Finder) -> list[Place]:
    """Wrap each hit in `<mark>`: in several, where it runs across inline tags."""
    _drop_own_marks(root)
    blocks: list[str] = []
    starts: list[int] = []
    offset = 0
    for run in list(_runs(root)):
        texts = [node.data if isinstance(node, Text) else " " for node in run]
        text = "".join(texts).replace("\n", " ")
        if spans := merged(find(text)):
            _wrap(run, texts, spans, first_place=len(starts) + 1)
            starts += (offset + start for start, _ in spans)
        blocks.append(text)
        offset += len(text)
    # Only what follows a heading tells it from its entry in the table of contents.
    whole = "".join(blocks)
    return [Place.at(whole, start) for start in starts]


def mark_elements(root: Element, elements: Iterable[Element]) -> list[Place]:
    """Mark each element's text. One that has none, such as a picture, gets its markup shown beside it."""
    wanted = set(elements)
    _drop_own_marks(root)
    body, hidden = root.find("body") or root, set(root.select(HIDDEN))
    in_page_order = [element for element in root.select("*") if element in wanted]
    for number, element in enumerate(in_page_order, 1):
        mark = Element("mark", {HIT_ATTRIBUTE: str(number), "id": anchor(number)})
        if element in hidden or not element.text.strip() or element.namespace is not Namespace.HTML:
            mark.append(Text(_start_tag(element)[:_QUOTED]))
            outermost = [element, *element.ancestors][::-1]
            beside = next((each for each in outermost if each in hidden or _is_foreign(each)), element)
            if beside.parent is root or beside is root:
                body.insert(0, mark)
            else:
                beside.insert_before(mark)
        else:
            for child in list(element.children):
                mark.append(child.extract())
            element.append(mark)
            for ancestor in hidden.intersection(element.ancestors):
                ancestor.tag = "div"
                ancestor.attrs.clear()
    return [Place()] * len(in_page_order)


def marked_lines(root: Element) -> Iterator[Element]:
    """The page's visible text alone, with its marks: a heading or a paragraph for each block."""
    named: set[str | None] = set()
    for run in _runs(root):
        parts: list[Node] = []
        tag = "p"
        for node in run:
            if not isinstance(node, Text) or not isinstance(parent := node.parent, Element):
                parts.append(Text(" "))
                continue
            if heading := parent.closest("h1, h2, h3, h4, h5, h6, pre"):
                tag = heading.tag
            if (mark := parent.closest(f"[{HIT_ATTRIBUTE}]")) and node.data.strip():
                number = mark.attr(HIT_ATTRIBUTE) or ""
                name = {} if number in named else {"id": anchor(int(number))}
                parts.append(Element("mark", {HIT_ATTRIBUTE: number, **name}, [Text(node.data)]))
                named.add(number)
            else:
                parts.append(Text(node.data))
        if (line := Element(tag, {}, parts)).text.strip():
            yield line


def _start_tag(element: Element) -> str:
    return Element(element.tag, dict(element.attrs)).html.removesuffix(f"</{element.tag}>")


def _is_foreign(node: Node) -> bool:
    return isinstance(node, Element) and node.namespace is not Namespace.HTML


def _drop_own_marks(root: Element) -> None:
    for own in root.select("mark"):
        own.tag = "span"
    for own in root.select(f"[{HIT_ATTRIBUTE}], [id^='webcrawler-hit-']"):
        own.attrs.pop(HIT_ATTRIBUTE, None)
        own.attrs.pop("id", None)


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


def merged(spans: Iterable[Span]) -> list[Span]:
    """The places of these hits."""
    places: list[Span] = []
    for start, end in sorted(spans):
        if places and start < places[-1][1]:
            places[-1] = places[-1][0], max(end, places[-1][1])
        else:
            places.append((start, end))
    return places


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
