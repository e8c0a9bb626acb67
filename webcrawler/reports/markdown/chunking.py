"""Cutting a page's Markdown into chunks: at every heading, and within a long section at its best seams."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webcrawler.web.content.markdown import MarkdownSection

# Each may stand in a quotation or a list.
_FENCE = re.compile(r"([ >]*(?:(?:[-*+]|\d+[.)]) +)*[ >]*)(`{3,}|~{3,})[^`]*")
_TABLE_RULE = re.compile(r"[ >]*\|(?: *:?-+:? *\|)+ *")
_BLANK = re.compile(r"[ >]*")
_SEAMS = (re.compile(r"(?<=\n)"), re.compile(r"(?<=[.!?] )|(?<=[。！？])"), re.compile(r"(?<= )"))


class Chunk(NamedTuple):
    anchor: str | None
    #: Those that it stands under, outermost first.
    headings: list[str]
    text: str


def chunks_of(sections: list[MarkdownSection], max_chars: int) -> Iterator[Chunk]:
    above: list[MarkdownSection] = []
    bare_headings = ""
    for section, following in zip(sections, [*sections[1:], None], strict=False):
        above = [*(each for each in above if 0 < each.level < section.level), section]
        text = bare_headings + section.markdown
        if section.level and "\n" not in section.markdown and following and following.level > section.level:
            bare_headings = f"{text}\n\n"  # it has no text of its own, so it goes with its first part
            continue
        bare_headings = ""
        anchor = next((each.anchor for each in reversed(above) if each.anchor), None)
        headings = [each.title for each in above if each.level]
        for piece in _pieces(text, max_chars):
            yield Chunk(anchor, headings, piece)


def _pieces(text: str, most: int) -> Iterator[str]:
    if len(text) <= most:
        yield text
        return
    for piece in _packed((part for block in _blocks(text) for part in _parts(block, most)), most):
        lines = piece.split("\n")
        while lines and _BLANK.fullmatch(lines[-1]):
            lines.pop()
        while lines and _BLANK.fullmatch(lines[0]):
            del lines[0]
        if lines:
            yield "\n".join(lines)


def _packed(parts: Iterable[str], most: int) -> Iterator[str]:
    """As many parts in each piece as fit. White space at a piece's end does not count."""
    piece = ""
    for part in parts:
        if piece and len(piece) + len(part.rstrip()) > most and part.strip():
            yield piece.rstrip()
            piece = ""
        piece += part
    yield piece.rstrip()


def _blocks(text: str) -> Iterator[list[str]]:
    """The lines of each code block, and of each run of other lines. A blank line is a block to itself."""
    block: list[str] = []
    fence = ""
    for line in text.split("\n"):
        if fence:
            block.append(line)
            if line.lstrip(" >").rstrip() == fence:
                yield block
                block, fence = [], ""
        elif (opening := _FENCE.fullmatch(line)) or _BLANK.fullmatch(line):
            yield from filter(None, [block, [] if opening else [line]])
            block, fence = ([line], opening[2]) if opening else ([], "")
        else:
            block.append(line)
    yield from filter(None, [block])


def _parts(lines: list[str], most: int) -> Iterator[str]:
    """The block whole if it fits. Else code is fenced again in each part, and a table has its headings."""
    if len(whole := "\n".join(lines)) <= most:
        yield f"{whole}\n"
        return
    head, tail, rest = "", "", lines
    if (opening := _FENCE.fullmatch(lines[0])) and len(lines) > 2 and lines[-1].endswith(opening[2]):
        head, tail, rest = f"{lines[0]}\n", f"\n{lines[-1]}", lines[1:-1]
    elif len(lines) > 2 and _TABLE_RULE.fullmatch(lines[1]):
        head, rest = f"{lines[0]}\n{lines[1]}\n", lines[2:]
    room = most - len(head) - len(tail)
    if not head or room < most / 4:
        yield from _cut(f"{whole}\n", most)
        return
    parts = (part for line in rest for part in _cut(f"{line}\n", room if tail else most))
    for piece in _packed(parts, room):
        # A row that is cut, or fits only without the table's headings, goes without them.
        is_whole = tail or (len(piece) <= room and piece.lstrip(" >").startswith("|") and piece.endswith("|"))
        yield f"{head}{piece}{tail}\n\n" if is_whole else f"{piece}\n\n"


def _cut(text: str, most: int, depth: int = 0) -> Iterator[str]:
    """Parts that fit: lines, or else sentences, or else words, or else characters."""
    if len(text.rstrip()) <= most:
        yield text
    elif depth == len(_SEAMS):
        yield from (text[start : start + most] for start in range(0, len(text), most))
    else:
        for part in _SEAMS[depth].split(text):
            yield from _cut(part, most, depth + 1)
