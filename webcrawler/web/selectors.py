"""CSS and XPath selectors that mean what Scrapy's mean, run on the tree that the crawl has parsed anyway.

parsel, which Scrapy uses, translates CSS to XPath. turbohtml evaluates that.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import turbohtml
from turbohtml import Element, Node

from webcrawler.web.document import Document
from webcrawler.web.written_tree import written_tree

Values = dict[str, list[str]]

_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_CSS_INSIDES = re.compile(rf"\\.|{_QUOTED.pattern}|\[[^\[\]]*\]")
_ONLY_XPATH = re.compile(
    r"[/@]|^\s*(?:\.\.?\s*$|\.\.?\s*\||\(|[\w-]+\s*\(|(?:re|set):[\w-]+\("
    r"|(?:(?:ancestor|descendant)(?:-or-self)?|(?:following|preceding)(?:-sibling)?|child|parent|self)::)"
)
_FIRST_CLASS_OR_ID = re.compile(r"\s*([.#])([a-zA-Z_][\w-]*)([\s.#:>+~\[][^,]*|)", re.ASCII)
_OPENING_OR_CLOSING = re.compile(r"(?:(?P<function>[a-zA-Z_][\w.:-]*)\s*)?\(|\[|[)\]]")
_NOT_FUNCTIONS = re.compile(r"and|or|div|mod|.*::.*")
_LAST_STEP_IS_TEXT = re.compile(r"(?:text\(\)|@[\w:*-]+)\s*$")
_XPATH_NAME = re.compile(r"[a-z]{4,}")
_CLASS_NAMES = re.compile(r"[^ \t\n\r\f]+")
_AS_WRITTEN = turbohtml.Html(formatter=turbohtml.Formatter.MINIMAL)


class Selector:
    """One selector, in whichever language it is written. Raises ValueError, with the cause, for a bad one."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise ValueError("it is empty")
        self._starts_from: str | None = None
        if _ONLY_XPATH.search(_CSS_INSIDES.sub("_", text)):
            expression = text
        elif first := _FIRST_CLASS_OR_ID.fullmatch(text):
            # XPath would test every element of the page, and turbohtml's CSS engine finds these far sooner.
            # It is asked by attribute, since `.a` would match `A` too on a page without a doctype.
            sign, name, rest = first.groups()
            self._starts_from = f'[class~="{name}"]' if sign == "." else f'[id="{name}"]'
            _css_as_xpath(text, "")  # so that an error quotes what was typed
            expression = _css_as_xpath(f"[{'class' if sign == '.' else 'id'}]{rest}", "$candidates/self::")
        else:
            expression = _css_as_xpath(text, "descendant-or-self::")
        try:
            self._xpath = _compile(expression)
            _try_parts(expression.replace("$candidates", "*", 1) if self._starts_from else expression)
        except (ValueError, TypeError, re.error) as error:
            raise ValueError(f"{text} is not valid XPath ({str(error).removeprefix('xpath: ')})") from None
        self.selects_text = bool(_LAST_STEP_IS_TEXT.search(expression))
        self.has_svg_names = any(map(_has_capitals_in_svg, set(_XPATH_NAME.findall(expression))))

    def find(self, within: Element) -> list[Node | str | float | bool]:
        try:
            if self._starts_from:
                itself = [within] if within.matches(self._starts_from) else []
                found = self._xpath(within, candidates=itself + within.select(self._starts_from))
            else:
                found = self._xpath(within)
        except (ValueError, re.error):  # as where a pattern for re:test is taken from the page
            return []
        return list(found) if isinstance(found, list) else [found]

    def getall(self, within: Element) -> list[str]:
        return [each if isinstance(each, str) else _as_text(each) for each in self.find(within)]


class FieldSelectors:
    """A selector for each named field. Raises ValueError, which names the field, for a bad one."""

    def __init__(self, fields: Mapping[str, str], each: str | None = None) -> None:
        self._as_given = dict(fields), each
        self._each = None if each is None else Selector(each)
        if self._each and self._each.selects_text:
            raise ValueError(f"{each} selects text, and a row needs an element")
        self._fields: dict[str, Selector] = {}
        for name, text in fields.items():
            try:
                self._fields[name] = Selector(text)
            except ValueError as error:
                raise ValueError(f"in the field {name}, {error}") from None
        self._has_svg_names = any(one.has_svg_names for one in [*self._fields.values(), self._each] if one)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled XPath cannot be pickled, so another process compiles its own."""
        return FieldSelectors, self._as_given

    def values(self, document: Document, *, keep_tree: bool = False) -> Values:
        """All that each field matches. `document` must have positions, and may change unless `keep_tree`."""
        return self._values_in(
            written_tree(document, keep_tree=keep_tree, lower_svg_names=self._has_svg_names)
        )

    def rows(self, document: Document) -> list[Values]:
        """The values within each element that `each` matches. Without that, the page is the one element."""
        root = written_tree(document, keep_tree=False, lower_svg_names=self._has_svg_names)
        items = self._each.find(root) if self._each else [root]
        return [self._values_in(item) for item in items if isinstance(item, Element)]

    def _values_in(self, element: Element) -> Values:
        return {name: selector.getall(element) for name, selector in self._fields.items()}


def _css_as_xpath(css: str, prefix: str) -> str:
    from cssselect import SelectorError
    from parsel.csstranslator import HTMLTranslator

    try:
        return HTMLTranslator().css_to_xpath(css, prefix)
    except (SelectorError, RecursionError) as error:
        hint = "; an XPath starts with / or ./" if "[@" in css else ""
        raise ValueError(f"{css} is not valid CSS ({error}){hint}") from None


def _compile(expression: str) -> turbohtml.XPath:
    return turbohtml.XPath(expression, extensions={(None, "has-class"): _has_class})


def _has_class(context: Any, *names: object) -> bool:
    """Scrapy's own addition to XPath."""
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError("has-class takes the names of classes, in quotes")
    node = context.context_node
    return isinstance(node, Element) and set(_CLASS_NAMES.findall(node.attr("class") or "")) >= set(names)


def _try_parts(expression: str) -> None:
    """Raise now for a fault that would otherwise wait for a page on which its predicate is reached."""
    root = turbohtml.parse("<p>").root
    assert root is not None
    for part in [*_calls_and_predicates(expression), expression]:
        _compile(part)(root)


def _calls_and_predicates(expression: str) -> Iterator[str]:
    unquoted = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), expression)
    open_brackets: list[re.Match[str]] = []
    for bracket in _OPENING_OR_CLOSING.finditer(unquoted):
        if bracket[0] not in ")]":
            open_brackets.append(bracket)
        elif (opening := open_brackets.pop())[0] == "[":
            yield expression[opening.end() : bracket.start()]
        elif opening["function"] and not _NOT_FUNCTIONS.fullmatch(opening["function"]):
            yield expression[opening.start() : bracket.end()]


def _has_capitals_in_svg(name: str) -> bool:
    """Whether the parser, which has the list, respells an element or attribute of this name."""
    markup = turbohtml.parse(f"<svg {name}><{name}>").html
    return markup != markup.lower()


def _as_text(found: Node | float | bool) -> str:
    if isinstance(found, Node):
        return found.serialize(_AS_WRITTEN)
    return str(int(found) if isinstance(found, bool) else found)
