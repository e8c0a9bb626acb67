"""Reading a query: words, "phrases", prefixes*, OR, -word, title: and url:. Any text is a valid query."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from webcrawler.reports.search.words import BREAK, IN_WORD, composed, spelled, words_in
from webcrawler.store.search_index import Phrase

_PART = re.compile(
    r"(?P<minus>-(?=[^\s-]))?(?:(?P<field>(?i:title|url)):(?=\S))?"
    r'(?:["“”„](?P<phrase>[^"“”]*)["“”]|(?P<bare>[^\s"“”„]+))'
)
_MOST_TERMS_WITH_FORMS = 32


class QueryTerm(NamedTuple):
    """Words that must follow each other. The last may be the start of a longer one."""

    words: tuple[str, ...]
    is_prefix: bool = False
    is_quoted: bool = False
    field: str | None = None
    #: Other forms of its one word, which match too.
    forms: tuple[str, ...] = ()
    #: In a name such as `HashMap.put` or `Vec::push`, how many of the words come before its last part.
    owner_length: int = 0

    def phrases(self) -> list[Phrase]:
        spellings = [self.words, *((form,) for form in self.forms)]
        return [Phrase(words, self.is_prefix, self.field) for words in spellings]

    @property
    def pattern(self) -> re.Pattern[str]:
        """Finds it in spelled text."""
        first, *rest = map(re.escape, self.words)
        # Looking behind after the first word, not before it, lets the search skip ahead to that word.
        starts = "|".join(f"{word}(?<![{IN_WORD}]{word})" for word in (first, *map(re.escape, self.forms)))
        end = f"[{IN_WORD}]*" if self.is_prefix else f"(?![{IN_WORD}])"
        return re.compile(f"[^{IN_WORD}]+".join([f"(?:{starts})", *rest]) + end)


class Query(NamedTuple):
    #: A page needs one term of each list.
    wanted: list[list[QueryTerm]]
    excluded: list[QueryTerm]

    @classmethod
    def parse(cls, text: str) -> "Query":
        wanted: list[list[QueryTerm]] = []
        excluded: list[QueryTerm] = []
        parts = [(part, terms) for part in _PART.finditer(composed(text)) if (terms := list(_terms(part)))]
        is_alternative = False
        for number, (part, terms) in enumerate(parts):
            sides = parts[max(number - 1, 0) : number + 2 : 2]
            is_between = number > 0 and len(sides) == 2 and not any(side["minus"] for side, _ in sides)
            if part[0] == "OR" and is_between and not is_alternative:
                is_alternative = True
            elif part["minus"]:
                excluded += terms
            else:
                if is_alternative:
                    wanted[-1].append(terms.pop(0))
                wanted += [[term] for term in terms]
                is_alternative = False
        # With nothing to take them from, words such as `-Xmx` are what is looked for.
        return cls(wanted, excluded) if wanted else cls([[term] for term in excluded], [])

    def with_forms(self, forms_of: Callable[[str], list[str]]) -> "Query":
        plain = [
            term
            for term in dict.fromkeys([*self.terms, *self.excluded])
            if len(term.words) == 1 and not (term.is_prefix or term.is_quoted or term.field == "url")
        ]
        known = {t: t._replace(forms=tuple(forms_of(t.words[0]))) for t in plain[:_MOST_TERMS_WITH_FORMS]}
        wanted = [[known.get(term, term) for term in choice] for choice in self.wanted]
        return Query(wanted, [known.get(term, term) for term in self.excluded])

    @property
    def terms(self) -> list[QueryTerm]:
        """All that it looks for."""
        return list(dict.fromkeys(term for choice in self.wanted for term in choice))

    @property
    def name(self) -> tuple[str, ...]:
        """Its words in a row, where it may be the name of one thing; else none."""
        terms = self.terms
        is_name = len(terms) == len(self.wanted) and not any(term.is_prefix or term.field for term in terms)
        return tuple(word for term in terms for word in term.words) if is_name else ()

    @property
    def names(self) -> list[tuple[str, ...]]:
        """What a section that answers it may be called, best first: `date.today`, `today`, `date`."""
        cut = self.terms[0].owner_length if len(self.terms) == 1 else 0
        return [name for name in dict.fromkeys([self.name, self.name[cut:], self.name[:cut]]) if name]


def _terms(part: re.Match[str]) -> Iterator[QueryTerm]:
    phrase, bare, field = part["phrase"], part["bare"], part["field"] and part["field"].lower()
    if field == "url":
        bare = bare and bare.rpartition("://")[2]
    clauses = spelled(bare.lstrip("+")).split(BREAK) if bare else [spelled(" ".join((phrase or "").split()))]
    for number, clause in enumerate(clauses, 1):
        if words := words_in(clause.strip(f" {BREAK}")):
            is_prefix = (bare or phrase).endswith("*") and number == len(clauses)
            owner = words_in(clause.replace("::", ".").rstrip(".").rpartition(".")[0])
            yield QueryTerm(words, is_prefix, not bare, field, owner_length=len(owner))
