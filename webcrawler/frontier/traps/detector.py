"""Which URLs to cut, going by what the pages of their group have shown. A group is one template of URL.

A page that is read is one of three things:

- productive: it shows new content, so the links that it is the first to bring are trusted;
- useful: it is a version of a productive page, or leads to new pages of a group that has been productive;
- a repeat.

Each repeat adds 1 to its group's score, and the other pages take some off. An untrusted link is cut while its
group's score is at the limit. So both the page that brought a URL and the URL's group must speak against it.
"""

from collections import Counter

from webcrawler.frontier.traps import state
from webcrawler.frontier.traps.memory import Memory, Note, Novelty
from webcrawler.frontier.traps.parameters import Parameters
from webcrawler.frontier.traps.probes import Cut
from webcrawler.frontier.traps.sampling import Sampler, is_only_words
from webcrawler.frontier.traps.series import series_of
from webcrawler.web.fingerprints import Fingerprint

# A link's mark is its distance in clicks from the last productive page. A URL that no page brought has 0.
TRUSTED = 1
UNTRUSTED = 2

SCORE_LIMIT = 150
# Every productive list in a shop links to dozens of filters. Such URLs, which have no name of their own,
# are cut although they are trusted, once this many of their group have been repeats in a row.
_TRUSTED_SCORE_LIMIT = 400

_CREDIT_FOR_CONTENT = 10
# A list of albums of photos is two steps from content. Without a bound, views that only link to each
# other would keep each other useful.
_FULL_USEFULNESS = 3
# Numbered pages that branch reach millions within this many clicks. A calendar only goes on and on.
_BRANCHING_DEPTH = 32
_MOST_GROUPS = 5_000


class Traps:
    def __init__(self, saved: bytes | None = None) -> None:
        self.state, memory = state.unpack(saved)
        self.memory = Memory(memory)
        self.parameters = Parameters(self.state.parameters)
        #: The hashes of the cuts that stand after their review, of which a shop has many.
        self.upheld: set[int] = set()
        self._sampler = Sampler()
        self._usefulness: dict[str, int] = {}  # of each group's latest page
        self._may_cut = (
            max([0, *self.state.scores.values(), *self.state.trusted_scores.values()]) >= SCORE_LIMIT
        )

    def save(self) -> bytes:
        """What a resumed crawl needs. The memory of text matters only where a trap may be under way."""
        needs_memory = self.state.scores or any(record.repeats for record in self.state.parameters.values())
        return state.pack(self.state, self.memory.save() if needs_memory else b"")

    def wants_text(self, url: str, mark: int) -> bool:
        """Whether to fingerprint a page. Ask once, before `observe`."""
        return mark > UNTRUSTED or self._sampler.picks(url)

    def observe(self, url: str, mark: int, page: Fingerprint | None, new_links: list[str]) -> int:
        """Take note of a fetched page, and return the mark for the links that it is the first to bring."""
        if self._is_in_a_finite_series(url):
            self.state.allowances[series_of(url)] -= 1
        if self._sampler.passed_over(url):
            if "?" not in url:
                self.memory.note(url, Note.UNREAD)
            return TRUSTED
        if len(self._usefulness) > _MOST_GROUPS:
            self._forget_groups()
        group = self.memory.group(url)
        novelty = self.memory.learn(url, group, page, new_links)
        if page and "?" in url:
            self._observe_parameters(url, novelty)
        has_own_text = novelty in (Novelty.CONTENT, Novelty.PASSAGE, Novelty.VERSION)
        usefulness = _FULL_USEFULNESS if has_own_text else self._usefulness_of_links(group, mark, new_links)
        self._usefulness[group] = usefulness

        # A sorting can make a new passage of known rows, so with a query that earns no trust.
        is_new = novelty is Novelty.CONTENT or (novelty is Novelty.PASSAGE and "?" not in url)
        if is_new or (not new_links and is_only_words(url)):
            self._sampler.read_fewer(url)
        elif "?" in url or (new_links and not has_own_text):
            self._sampler.read_more(url)
        if novelty in (Novelty.CONTENT, Novelty.PASSAGE):
            # The longer the gap behind it, the more: a calendar with events may have further gaps.
            self._lower_score(group, _CREDIT_FOR_CONTENT * max(mark, TRUSTED))
            return TRUSTED
        if usefulness:
            self._lower_score(group, 1)
        elif not _is_harmless(page, novelty, mark, new_links):
            self._raise_score(group, url, mark)
        return max(mark + 1, UNTRUSTED)

    def observe_redirect(self, url: str, target: str) -> None:
        if target.startswith(url):
            self.memory.note(target, Note.NEEDS_PARAMETERS)

    def _observe_parameters(self, url: str, novelty: Novelty) -> None:
        plain = url.partition("?")[0]
        # Text that is new may just be that of the plain URL, if that was not read.
        is_in_doubt = self.memory.has_note(plain, Note.UNREAD) and not self.memory.has_note(
            plain, Note.SHOWN_WITH_A_QUERY
        )
        self.parameters.observe(url, is_repeat=novelty is not Novelty.CONTENT or is_in_doubt)
        if novelty is Novelty.CONTENT:
            self.memory.note(plain, Note.SHOWN_WITH_A_QUERY)

    def cuts(self, url: str, mark: int) -> bool:
        if mark < TRUSTED:
            return False
        is_held = self.parameters.holds(url) and not self.memory.has_note(url, Note.NEEDS_PARAMETERS)
        return is_held or self.is_repetitive(url, mark)

    def is_proven(self, cut: Cut) -> bool:
        """Whether the site was asked about this cut or its like. Any other is only a suspicion."""
        return (
            hash(cut) in self.upheld
            or self.parameters.plain_form(cut.url) != cut.url
            or series_of(cut.url) in self.state.endless_series
        )

    def is_repetitive(self, url: str, mark: int) -> bool:
        """Whether its group's score speaks for a cut, whatever its parameters are."""
        if not self._may_cut:
            return False
        group = self.memory.group(url)
        if mark >= UNTRUSTED:
            is_suspect = self.state.scores[group] >= SCORE_LIMIT
        else:
            is_suspect = self.state.trusted_scores[
                group
            ] >= _TRUSTED_SCORE_LIMIT and not self.memory.has_name(url)
        return (
            is_suspect
            and not self._is_in_a_finite_series(url)
            and not self.memory.has_note(url, Note.SHOWN_WITH_A_QUERY)
        )

    def _is_in_a_finite_series(self, url: str) -> bool:
        return bool(self.state.allowances) and self.state.allowances.get(series_of(url), 0) > 0

    def _usefulness_of_links(self, group: str, mark: int, links: list[str]) -> int:
        """One less than that of the best other group of which the page brings a new member."""
        # A group that is still untried after so many clicks is not going to be fetched.
        untried = _FULL_USEFULNESS if mark < _BRANCHING_DEPTH else 0
        named = [link for link in links if self.memory.has_name(link) and not self.parameters.holds(link)]
        others = set(map(self.memory.group, named)) - {group}
        return max([1, *(self._usefulness.get(other, untried) for other in others)]) - 1

    def _raise_score(self, group: str, url: str, mark: int) -> None:
        scores = self.state.scores if mark >= UNTRUSTED else self.state.trusted_scores
        scores[group] += 1
        self.state.first_repeats.setdefault(group, url)
        self._may_cut |= scores[group] >= SCORE_LIMIT

    def _lower_score(self, group: str, amount: int) -> None:
        del self.state.trusted_scores[group]
        if (score := min(self.state.scores.pop(group, 0), SCORE_LIMIT) - amount) > 0:
            self.state.scores[group] = score
        else:
            self.state.first_repeats.pop(group, None)

    def _forget_groups(self) -> None:
        known = self.state
        self._usefulness.clear()
        known.scores = Counter(dict(known.scores.most_common(_MOST_GROUPS // 2)))
        known.trusted_scores = Counter(dict(known.trusted_scores.most_common(_MOST_GROUPS // 2)))
        known.first_repeats = {
            group: url for group, url in known.first_repeats.items() if group in known.scores
        }


def _is_harmless(page: Fingerprint | None, novelty: Novelty, mark: int, new_links: list[str]) -> bool:
    """A download, or "Page 7", may well be real. It is taken to be while it feeds nothing endless."""
    if novelty is Novelty.NUMBER:
        return not new_links or mark < _BRANCHING_DEPTH
    return page is None and not new_links
