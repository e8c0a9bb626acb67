"""Where a page's own small script sends every visitor, found without running it."""

import re
from math import prod
from typing import NamedTuple

from webcrawler.web.document import Document
from webcrawler.web.text import page_text

_LONGEST_SCRIPT = 4000
# A longer wait is a session's time-out or a slide show, and no move.
_LONGEST_WAIT = 60
_UNKNOWN_WAIT = 10

_SCRIPTS = "script:not([src]):is(:not([type]), [type=''], [type=module i], [type*=script i])"
_STRING_OR_COMMENT = re.compile(
    r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote)|(?://|<!--)[^\n]*|/\*.*?\*/""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
# In the patterns below a string is `"7"`, its number in a list, and `¤` is a closed pair of round brackets.
_NAVIGATION = re.compile(
    r"(?<![\w.$])(?:(?:window|document|self|top|parent)\.)*location"
    r"(?:(?:\.href)?\s*=(?!=)|\.(?:replace|assign)\s*\()\s*(?P<target>[^;,)}\n]*)"
)
_TARGET = re.compile(
    r'(?:(?:\w+\.)?location\.origin\s*\+\s*)?(?:"(?P<string>\d+)"|(?P<variable>[\w$]+))'
    r"(?:\s*\+\s*(?:\w+\.)?location\.(?:search|hash))*\s*"
)
_INNERMOST = re.compile(r"\([^(){}]*\)|\{[^(){}]*\}")
_LINE_THAT_GOES_ON = re.compile(r"(\b(?:if|for|while|function[\w\s$]*)\s*¤|\belse|[&|?:=>,(])\s+")
_FUNCTION = r"(?:function[\w$]*¤|(?:¤|\w+)=>)"
# What may stand around a statement that runs for every visitor.
_ALWAYS_RUNS = re.compile(
    rf"(?:(?:\w+\.)?(?:setTimeout\(|onload=|addEventListener\(LOAD,){_FUNCTION}\{{?"
    rf"|(?:[(!]|\$\(|\$¤\.ready\(){_FUNCTION}\{{|try\{{|function(?P<name>[\w$]+)¤\{{)*"
)
_SAYS_MOVED = re.compile(r"\b(?:moved|redirect|forward|weiterge?leit|umgezogen|redirig)", re.IGNORECASE)
_WAIT = re.compile(r",\s*(\d{1,9}(?:\s*\*\s*\d{1,9}){0,3})\s*\)")


class ScriptRedirect(NamedTuple):
    seconds: float
    href: str | None  # None where the script works it out, so that only a browser can tell


def script_redirect(document: Document) -> ScriptRedirect | None:
    """The move that no condition and no click stands before, or that a page without links announces."""
    body = document.tree.find("body")
    on_load = (body.attr("onload") if body else None) or ""
    inline = [(each, each.text) for each in document.tree.select(_SCRIPTS)]
    scripts = [text for each, text in inline if "location" in text and not each.closest("noscript")]
    if not (scripts or "location" in on_load):
        return None
    small = [script for script in (*scripts, on_load) if len(script) <= _LONGEST_SCRIPT]
    moves = (_redirect_in(script, on_load) for script in small if "location" in script)
    if move := next((move for move in moves if move and move.seconds <= _LONGEST_WAIT), None):
        return move
    if len(document.source[0]) > _LONGEST_SCRIPT or document.hrefs():
        return None
    return ScriptRedirect(0, None) if _SAYS_MOVED.search(page_text(document.url, *document.source)) else None


def _redirect_in(script: str, on_load: str) -> ScriptRedirect | None:
    strings: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if (text := match["text"]) is None:
            return " "
        if text in ("load", "DOMContentLoaded"):
            return "LOAD"
        if match.string[: match.start()].rstrip(" (").endswith("setTimeout"):  # code, given as a string
            return f"()=>{{{_STRING_OR_COMMENT.sub(set_aside, text)}}}"
        strings.append(_ESCAPE.sub(lambda code: code[3] or chr(int(code[1] or code[2], 16)), text))
        return f'"{len(strings) - 1}"'

    code = _STRING_OR_COMMENT.sub(set_aside, script)
    for navigation in _NAVIGATION.finditer(code):
        before = code[: navigation.start()]
        if re.search(r"\breturn\b", before) or not (
            around := _ALWAYS_RUNS.fullmatch(_open_statements(before))
        ):
            continue
        timer = code[navigation.end() :] if "setTimeout" in around[0] else None
        if name := around["name"]:
            starts = rf"(?:(setTimeout)\s*\((?:\(\)=>\{{)?|onload\s*=|^|[;}}])[\s\"']*{re.escape(name)}\b(.*)"
            if not (call := re.search(starts, code) or re.search(starts, on_load)):
                continue
            timer = call[2] if call[1] else timer
        return ScriptRedirect(_seconds(timer), _href(navigation["target"], before, strings))
    return None


def _open_statements(code: str) -> str:
    """The beginnings of the statements that are unfinished where `code` ends, without white space."""
    closed = 1
    while closed:
        code, closed = _INNERMOST.subn(lambda pair: "¤" if pair[0][0] == "(" else ";", code)
    code = _LINE_THAT_GOES_ON.sub(r"\1", code)
    return "".join("".join(re.split(r"[;\n]", part)[-1].split()) for part in re.split(r"(?<=[({])", code))


def _seconds(timer: str | None) -> float:
    if timer is None:
        return 0
    wait = _WAIT.search(timer)
    return prod(map(int, wait[1].split("*"))) / 1000 if wait else _UNKNOWN_WAIT


def _href(expression: str, before: str, strings: list[str]) -> str | None:
    target = _TARGET.fullmatch(expression)
    if target and (name := target["variable"]):
        values = re.findall(rf"(?<![\w.$]){re.escape(name)}\s*\+?=(?!=)\s*([^;,\n]*)", before)
        target = _TARGET.fullmatch(values[0]) if len(values) == 1 else None
    if not target or not target["string"] or int(target["string"]) >= len(strings):
        return None
    href = strings[int(target["string"])].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return None if "${" in href else href
