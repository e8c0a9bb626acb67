"""Word forms. The index holds words as written, and a query's word is widened to those with its stem."""

from collections.abc import Iterable
from contextlib import suppress
from os.path import commonprefix

import Stemmer

from webcrawler.store.search_index import SearchIndex

_SHORTEST_WORD = 3
_MOST_FORMS = 50


class WordForms:
    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._stemmers = list(_stemmers(index.languages()))

    def __call__(self, word: str) -> list[str]:
        """The other words on the site that have its stem, in any of the site's languages."""
        forms: set[str] = set()
        for stemmer in self._stemmers if len(word) >= _SHORTEST_WORD and word.isalpha() else ():
            stem = stemmer.stemWord(word)
            # A stem's last letter may differ between forms, as in `fly` and `flies`.
            start = commonprefix([word, stem[: max(len(stem) - 1, 2)]])  # noqa: RUF071 - words, not paths
            candidates = self._index.words_starting(start) if len(start) > 1 else []
            forms.update(
                w for w, other in zip(candidates, stemmer.stemWords(candidates), strict=True) if other == stem
            )
        return sorted(forms - {word}, key=lambda form: (len(form), form))[:_MOST_FORMS]


def _stemmers(languages: list[str]) -> Iterable[Stemmer.Stemmer]:
    for language in languages:
        with suppress(KeyError):  # it has none, as for Chinese, which needs none
            yield Stemmer.Stemmer({"": "en", "nb": "no", "nn": "no"}.get(language, language))
