"""Answering an extractor's usual selectors without parsing the page again in the crawl's own process.

An extractor asks most pages the same. Once it has, the worker that parses a page answers in advance, with
frostwork, which Scrapy's makers hold to the results of its selectors. Anything else goes to those as usual.
"""

import re
from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, cast

import frostwork
from parsel import css2xpath
from scrapy.http import HtmlResponse, Response
from scrapy.selector import Selector, SelectorList

_PAGES_UNTIL_USUAL = 3
_MOST_USUAL = 40
_MOST_COUNTED = 1000
# Scrapy finds no attribute by a name with a capital, such as `viewBox`, and frostwork would.
_ENDS_IN_TEXT = re.compile(r".*(?:(?:/|::)text\(\)|/@[a-z\d_-]+)", re.DOTALL)
_XPATH_STARTS = ("/", "./")  # frostwork tells the languages apart by these


class UsualQueries:
    def __init__(self) -> None:
        self.queries: tuple[str, ...] = ()
        self._times: Counter[str] = Counter()

    def watched(self, response: Response, answers: Mapping[str, list[str]]) -> Response:
        """The same response, with `answers` to these queries, and noting others."""
        if type(response) is not HtmlResponse:
            return response
        copy = _PreselectedResponse(
            response.url, response.status, None, response.body, request=response.request
        )
        copy.headers, copy.flags, copy.protocol = response.headers, response.flags, response.protocol
        copy.certificate, copy.ip_address = response.certificate, response.ip_address
        copy.answers, copy.usual = answers, self
        return copy

    def note(self, query: str) -> None:
        if len(self._times) > _MOST_COUNTED:  # they are made up from the pages
            self._times.clear()
        self._times[query] += 1
        if self._times[query] == _PAGES_UNTIL_USUAL and query not in self.queries:
            more = (*self.queries, query)
            if len(more) <= _MOST_USUAL and _selects_only_text(query) and frostwork.check(more).ok:
                self.queries = more


def _selects_only_text(query: str) -> bool:
    """An element is something to ask further, and its HTML is written anew."""
    expression = query if query.startswith(_XPATH_STARTS) else css2xpath(query)
    return all(_ENDS_IN_TEXT.fullmatch(each.strip()) for each in expression.split("|"))


class _PreselectedResponse(HtmlResponse):
    answers: Mapping[str, list[str]] = MappingProxyType({})
    usual: UsualQueries | None = None

    @property
    def selector(self) -> Selector:
        self.answers = {}  # the tree may be changed from now on
        return super().selector

    def css(self, query: str) -> SelectorList:
        return self._select(query, super().css) if not query.startswith(_XPATH_STARTS) else super().css(query)

    def xpath(self, query: str, **kwargs: Any) -> SelectorList:
        is_plain = query.startswith(_XPATH_STARTS) and not kwargs
        return self._select(query, super().xpath) if is_plain else super().xpath(query, **kwargs)

    def _select(self, query: str, as_usual: Any) -> SelectorList:
        if query in self.answers:
            return SelectorList([Selector(root=text, type="html") for text in self.answers[query]])
        found = as_usual(query)
        if self.usual:
            self.usual.note(query)
        return cast("SelectorList", found)
