"""Ends the parts of a site that make up URLs without end and have nothing new to show.

Each page that is read is one of three things:

- good: it shows new content, and so vouches for the links that it is the first to bring;
- useful: it is a variant of a good page, or leads to new pages of another kind that have been good;
- idle.

Links that no good page vouches for are suspects. Each idle suspect runs up its kind's debt, good and
useful pages pay that off, and a kind's suspects are cut while it owes PATIENCE. So a cut takes two
witnesses: the page that brought the URL, and the URL's own kind.
"""

import marshal
from collections import Counter

from webcrawler.frontier.news import Memory, News
from webcrawler.frontier.sampling import Sampler
from webcrawler.web.novelty import Fingerprint

# The marks that links carry. A URL that no page brought has 0; each page since the last good one adds 1.
VOUCHED = 1
SUSPECT = 2

PATIENCE = 150
# Every good list in a shop vouches for dozens of filters. Such URLs, which have no name of their own,
# are cut after this many vouched pages of their kind have been idle in a row.
PATIENCE_WITH_VOUCHED = 400

_GOOD_PAGE_PAYS = 10
# A list of albums of photos is two steps from content. Without a bound, views that only link to each
# other would keep each other useful.
_FULL_WORTH = 3
# Numbered pages that branch reach millions within this many clicks. A calendar only goes on and on.
_BRANCHING_DEPTH = 32
_MOST_KINDS = 5_000


class Traps:
    def __init__(self, saved: bytes | None = None) -> None:
        debts, idle_vouched, memory = marshal.loads(saved) if saved else ({}, {}, b"")
        self._memory = Memory(memory)
        self._sampler = Sampler()
        self._debts: Counter[str] = Counter(debts)
        self._idle_vouched: Counter[str] = Counter(idle_vouched)
        self._worth: dict[str, int] = {}  # of each kind's latest page
        self._has_lost_patience = max([0, *debts.values(), *idle_vouched.values()]) >= PATIENCE

    def save(self) -> bytes:
        """What a resumed crawl needs. The memory of text matters only where a trap may be under way."""
        memory = self._memory.save() if self._debts else b""
        return marshal.dumps((dict(self._debts), dict(self._idle_vouched), memory))

    def wants_text(self, url: str, mark: int) -> bool:
        """Whether to fingerprint a page. Ask once, before `observe`."""
        return mark > SUSPECT or self._sampler.picks(url)

    def observe(self, url: str, mark: int, fingerprint: bytes | None, new_links: list[str]) -> int:
        """Take note of a fetched page, and return the mark for the links that it is the first to bring."""
        if self._sampler.passed_over(url):
            return VOUCHED
        if len(self._worth) > _MOST_KINDS:
            self._forget_kinds()
        kind = self._memory.kind(url)
        page = Fingerprint.unpack(fingerprint) if fingerprint else None
        news = self._memory.learn(url, kind, page, new_links)
        has_own_text = news in (News.CONTENT, News.VARIANT)
        self._worth[kind] = _FULL_WORTH if has_own_text else self._worth_by_links(kind, mark, new_links)

        if news is News.CONTENT:
            # The longer the gap behind it, the more: a calendar with events may have further gaps.
            self._pay(kind, _GOOD_PAGE_PAYS * max(mark, VOUCHED))
            self._sampler.relax(url)
            return VOUCHED
        if self._worth[kind]:
            self._pay(kind, 1)
        elif not _is_harmless(page, news, mark, new_links):
            self._charge(kind, mark)
        if new_links and not has_own_text:
            self._sampler.tighten(url)
        return max(mark + 1, SUSPECT)

    def cuts(self, url: str, mark: int) -> bool:
        if not self._has_lost_patience or mark < VOUCHED:
            return False
        kind = self._memory.kind(url)
        if mark >= SUSPECT:
            return self._debts[kind] >= PATIENCE
        return self._idle_vouched[kind] >= PATIENCE_WITH_VOUCHED and not self._memory.has_name(url)

    def _worth_by_links(self, kind: str, mark: int, links: list[str]) -> int:
        """One less than the best other kind of which the page brings a new member."""
        # A kind that is still untried after so many clicks is not going to be fetched.
        untried = _FULL_WORTH if mark < _BRANCHING_DEPTH else 0
        others = {self._memory.kind(link) for link in links if self._memory.has_name(link)} - {kind}
        return max([1, *(self._worth.get(other, untried) for other in others)]) - 1

    def _charge(self, kind: str, mark: int) -> None:
        account = self._debts if mark >= SUSPECT else self._idle_vouched
        account[kind] += 1
        self._has_lost_patience |= account[kind] >= PATIENCE

    def _pay(self, kind: str, amount: int) -> None:
        del self._idle_vouched[kind]
        if (debt := min(self._debts.pop(kind, 0), PATIENCE) - amount) > 0:
            self._debts[kind] = debt

    def _forget_kinds(self) -> None:
        self._worth.clear()
        self._debts = Counter(dict(self._debts.most_common(_MOST_KINDS // 2)))
        self._idle_vouched = Counter(dict(self._idle_vouched.most_common(_MOST_KINDS // 2)))


def _is_harmless(page: Fingerprint | None, news: News, mark: int, new_links: list[str]) -> bool:
    """A download, or "Page 7", may well be real. It is taken to be while it feeds nothing endless."""
    if news is News.NUMBER:
        return not new_links or mark < _BRANCHING_DEPTH
    return page is None and not new_links
