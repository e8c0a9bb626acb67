"""Which pages match a query, and in what order."""

from collections import defaultdict

from webcrawler.reports.search import words
from webcrawler.reports.search.query import Query
from webcrawler.store.search_index import Match, Phrase, SearchIndex, Wanted
from webcrawler.web.titles import own_title

# What each kind of evidence adds to a page's score. The text's own BM25 score adds up to 1.
_IN_TITLE, _ALL_OF_TITLE, _IN_SITE_NAME = 1.1, 2.0, 0.2
_DEFINED = 2.0  # the query is the anchor of a term that the page defines
_NAMED = 1.0  # it is the whole of a heading or of a term
_IN_HEADING = 0.7
_IN_LINKS, _WHOLE_LINK = 0.7, 0.4


def ranked(index: SearchIndex, query: Query) -> list[Match]:
    """Those with the words as they were typed come first, and then those with other forms of them."""
    wanted = [[phrase for term in choice for phrase in term.phrases()] for choice in query.wanted]
    as_typed = [[term.phrases()[0] for term in choice] for choice in query.wanted]
    excluded = [phrase for term in query.excluded for phrase in term.phrases()]
    name = words.NAME_JOINER.join(query.name)
    # A name need not be spelled out in the text: `date.today` may be shown as `today()`, under `date`.
    whole, member = _by_name(query)
    matches = index.matches([each for each in (wanted, whole, member) if each], excluded)
    exact = index.having(as_typed) if wanted != as_typed else None

    scores: defaultdict[int, float] = defaultdict(float)
    _add_scaled(scores, {match.id: match.score for match in matches}, 1)
    _add_scaled(scores, index.link_scores(wanted), _IN_LINKS)
    for column, weight in ("names", _DEFINED), ("aliases", _NAMED), ("links", _WHOLE_LINK):
        for page_id in index.named(name, column):
            scores[page_id] += weight
    for page_id in index.having(wanted, "headings"):
        scores[page_id] += _IN_HEADING
    for page_id in index.having(member) if member else ():
        scores[page_id] += _NAMED
    exactly_titled, titled = index.having(as_typed, "title"), index.having(wanted, "title")
    for match in matches:
        if match.id in titled:
            scores[match.id] += _title_score(match.title or "", query) / (
                1 if match.id in exactly_titled else 3
            )
    return sorted(
        matches, key=lambda each: (exact is not None and each.id not in exact, -scores[each.id], each.url)
    )


def _by_name(query: Query) -> tuple[Wanted, Wanted]:
    """For a query that is one name of several words: a page that has it, and one that has its owner."""
    term, *others = query.terms
    if others or term.is_quoted or len(query.name) < 2:
        return [], []

    def named(name: tuple[str, ...]) -> list[Phrase]:
        return [Phrase([words.NAME_JOINER.join(name)], False, column) for column in ("names", "aliases")]

    owner, member = term.words[: term.owner_length], term.words[term.owner_length :]
    owners = [*named(owner), Phrase(owner, False, "title")]
    return [named(term.words)], [owners, [Phrase(member, False, None)]] if owner and member else []


def _add_scaled(scores: defaultdict[int, float], found: dict[int, float], weight: float) -> None:
    best = max(found.values(), default=0) or 1
    for page_id, score in found.items():
        scores[page_id] += weight * score / best


def _title_score(title: str, query: Query) -> float:
    """For a title that holds the whole query: the less else it says, the better."""
    own = words.words_in(words.indexed(own_title(title)))
    starts = tuple(word for term in query.terms for word in (*term.words, *term.forms))
    found = sum(word.startswith(starts) for word in own)
    return _IN_TITLE + _ALL_OF_TITLE * found / len(own) if found else _IN_SITE_NAME
