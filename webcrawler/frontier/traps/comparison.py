"""The test of whether a query parameter is redundant: pages with it are compared with the same without."""

import re
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote_plus

from webcrawler.frontier.traps.parameters import MANY_VALUES, Parameters, companions, pairs, value_of, without
from webcrawler.frontier.traps.probes import Cut, Probe, ProbeResult

_SAMPLES = 10
_MOST_COLUMNS = 30
_SORT_NAME = re.compile(r"^o$|sort|order(?:_?by|ing|_?dir\w*)?$", re.IGNORECASE)
_DIRECTIONS = frozenset({"asc", "desc", "ascending", "descending"})
_WORD = re.compile(r"[a-zA-Z_]+")
_ADDRESS = re.compile(r"^/|^https?:|=")


class Comparison:
    """`held` are the URLs that wait for the parameter `name`. `is_seen` tells if the crawl knows a URL."""

    def __init__(
        self, name: str, held: Sequence[Cut], known: Parameters, probe: Probe, is_seen: Callable[[str], bool]
    ) -> None:
        self._name, self._known, self._probe, self._is_seen = name, known, probe, is_seen
        self._held = sorted(held)
        self._plain_pages: dict[str, ProbeResult | None] = {}
        self.looks_like_a_sorting = _looks_like_a_sorting(name, {self._value(cut.url) for cut in held})

    async def run(self) -> list[str]:
        """The URLs that were compared, or none if the parameter made a difference in any."""
        samples = self._samples()
        # A parameter that all the site's links have, with one value, multiplies nothing.
        is_optional = any(self._is_seen(without(cut.url, [self._name])) for cut in self._held)
        if not is_optional and len(set(map(self._value, samples))) < MANY_VALUES:
            return []
        for url in samples:
            if not await self._is_redundant_in(url):
                return []
        return samples

    def _samples(self) -> list[str]:
        """Beside the fewest other parameters, with different values, and on different paths."""
        held = [cut.url for cut in self._held]
        by_companions = {companions(url, self._name): url for url in held}
        simplest = [by_companions[names] for names in sorted(by_companions, key=len)[:_SAMPLES]]
        # A pager or a tab links to its own path, and must not get lost among links that only carry it along.
        own = [cut.url for cut in self._held if _path(cut.url) == _path(cut.parent)]
        chosen = simplest + _spread(held, self._value, _SAMPLES) + _spread(own, _path, _SAMPLES)
        return list(dict.fromkeys(chosen + _spread(held, _path, 2 * _SAMPLES)))

    async def _is_redundant_in(self, url: str) -> bool:
        plain_url = without(url, [self._name])
        if plain_url not in self._plain_pages:
            self._plain_pages[plain_url] = await self._probe(plain_url)
        plain = self._plain_pages[plain_url]
        # A redirect may put the parameter back, or lead to a sign-in page that is the same for any URL.
        if plain is None or plain.url != plain_url or (variant := await self._probe(url)) is None:
            return False
        if not (plain.fingerprint and variant.fingerprint):
            return plain.status == variant.status >= 400  # a broken link is broken either way
        if not self._counts_on(url, variant, plain) and (
            self._is_same(variant, plain, plain) or self._lists_known_pages(variant, plain)
        ):
            return True
        # A clock, a token or an advertisement differs between any two requests, so measure how much does.
        again = self._plain_pages[plain_url] = await self._probe(plain_url)
        if again is None or again.fingerprint is None:
            return False
        is_minted = self._values_in(again) != self._values_in(plain)
        return (is_minted or not self._counts_on(url, variant, plain)) and self._is_same(
            variant, plain, again
        )

    def _is_same(self, variant: ProbeResult, plain: ProbeResult, again: ProbeResult) -> bool:
        """Whether it has the plain page's words, figures and links, in any order."""
        for its, first, second in zip(*map(self._features, (variant, plain, again)), strict=True):
            steady = first & second
            if not steady <= its or len(its) > max(len(first), len(second)):
                return False
        return True

    def _lists_known_pages(self, variant: ProbeResult, plain: ProbeResult) -> bool:
        """A sorting of a list with several pages shows other rows, but as many, and none that is unknown."""
        if not self.looks_like_a_sorting:
            return False
        its, plains = self._links(variant), self._links(plain)
        new = [link for link in variant.links if self._bare(link) not in plains]
        is_as_long = abs(len(its) - len(plains)) <= 1 + len(plains) / 5
        return is_as_long and all(self._is_seen(link) or self._is_seen(self._bare(link)) for link in new)

    def _counts_on(self, url: str, variant: ProbeResult, plain: ProbeResult) -> bool:
        """Whether it is one of a chain of numbered pages, which may all look the same."""
        value = self._value(url)
        onward = self._values_in(variant) - self._values_in(plain) - {value}
        return value.isdecimal() and any(map(str.isdecimal, onward))

    def _features(self, answer: ProbeResult) -> list[set[int] | set[str]]:
        assert answer.fingerprint
        return [set(answer.fingerprint.words), set(answer.fingerprint.figures), self._links(answer)]

    def _links(self, answer: ProbeResult) -> set[str]:
        return set(map(self._bare, answer.links)) - {self._bare(answer.url)}

    def _bare(self, link: str) -> str:
        """Without the parameter, the redundant ones, and any that holds the way back, which repeats it."""
        ways_back = [name for name, value in pairs(link) if _ADDRESS.search(unquote_plus(value))]
        return without(self._known.plain_form(link), [self._name, *ways_back])

    def _value(self, url: str) -> str:
        return value_of(url, self._name)

    def _values_in(self, answer: ProbeResult) -> set[str]:
        return set(map(self._value, answer.links))


def _looks_like_a_sorting(name: str, values: set[str]) -> bool:
    """By its name, or by values that name a direction, or the same columns in another order."""
    if _SORT_NAME.search(name):
        return not any(value.isdecimal() and float(value) > _MOST_COLUMNS for value in values)  # order=1234
    columns = {
        tuple(_WORD.findall(unquote_plus(value)))
        for value in values
        if not re.search(r"\d", unquote_plus(value))
    }
    return {value.lower() for value in values} <= _DIRECTIONS or len(set(map(frozenset, columns))) < len(
        columns
    )


def _spread(urls: Iterable[str], key: Callable[[str], str], most: int) -> list[str]:
    """One URL for each key, taken evenly from first to last."""
    distinct = list({key(url): url for url in urls}.values())
    count = min(most, len(distinct))
    return [distinct[n * (len(distinct) - 1) // max(count - 1, 1)] for n in range(count)]


def _path(url: str) -> str:
    return url.partition("?")[0]
