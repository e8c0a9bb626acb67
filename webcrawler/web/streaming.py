"""Putting a streamed React page together, as its inline scripts do.

The server first sends a placeholder, `<template id="B:1">`, and a fallback such as a spinner. The content
follows at the page's end, in `<div hidden id="S:1">`.
"""

import re

import turbohtml
from turbohtml import Comment, Element

_SEGMENT_ID = re.compile(r"(.*)S:([0-9a-f]+)")
_HIDDEN = "[hidden], svg[aria-hidden], math[aria-hidden]"


def streamed_segments(tree: turbohtml.Document) -> list[Element]:
    named = tree.select("[id*='S:']")
    return [each for each in named if _SEGMENT_ID.fullmatch(each.attr("id") or "") and each.closest(_HIDDEN)]


def place_segments(tree: turbohtml.Document, segments: list[Element]) -> None:
    placeholders = {each.attr("id"): each for each in tree.select("template[id]")}
    for segment in segments:
        ids = [_SEGMENT_ID.sub(rf"\1{kind}:\2", segment.attr("id") or "") for kind in "BP"]
        boundary, part = (placeholders.pop(each, None) for each in ids)
        place = boundary or part
        if place is None or place.parent is None or segment in place.ancestors:
            if hidden := segment.closest("[hidden]"):
                del hidden.attrs["hidden"]
            continue
        if boundary:
            _remove_fallback(boundary)
        place.insert_before(*segment.children)


def _remove_fallback(boundary: Element) -> None:
    """It runs to the comment `/$`, and may hold boundaries of its own."""
    depth = 0
    siblings = list(boundary.next_siblings)
    for count, node in enumerate(siblings):
        if isinstance(node, Comment) and node.data.startswith(("$", "/$")):
            depth += -1 if node.data == "/$" else 1
            if depth < 0:
                for fallback in siblings[:count]:
                    fallback.extract()
                return
