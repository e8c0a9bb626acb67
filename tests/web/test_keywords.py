import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.keywords import KeywordMatcher, fold


def count(keyword, text, **options):
    return KeywordMatcher([keyword], **options).count(text).get(keyword, 0)


@pytest.mark.parametrize(
    ("keyword", "text", "hits"),
    [
        ("STRASSE", "Straße", 1),
        ("οδός", "ΟΔΌΣ", 1),
        ("istanbul", "İSTANBUL", 1),
        ("cafe\u0301", "CAFÉ", 1),
        ("한", unicodedata.normalize("NFD", "한"), 1),
        ("teapot", "tea\u00adpot tea\u200bpot", 2),
        ("green tea", "green \u200b tea", 1),
        ("it's", "it’s", 1),
        ("green  tea", "green tea", 1),
        ("green tea", "green\ntea", 0),
        ("a.c*", "abc a.c*", 1),
        ("aa", "aaaaa", 2),
        ("\u200b", "tea", 0),
    ],
)
def test_a_keyword_matches_as_find_does(keyword, text, hits):
    assert count(keyword, text) == hits


@pytest.mark.parametrize(
    ("keyword", "text", "hits"),
    [
        ("cat", "category bobcat cat_1 cat2 caté", 0),
        ("cat", "cat (cat) cat's\ncat-flap", 4),
        ("c++", "c++, abc++", 1),
        ("東京", "東京都", 1),
        ("кот", "котёл кот", 1),
        ("कम", "कमी", 0),
        ("a a", "ba a a", 1),
    ],
)
def test_whole_words_end_where_letters_do(keyword, text, hits):
    assert count(keyword, text, whole_words=True) == hits


@given(st.lists(st.text("abA", min_size=1, max_size=3), max_size=4), st.text("abB \n"), st.booleans())
def test_many_keywords_count_as_each_would_alone(keywords, text, whole_words):
    edge = r"\b" * whole_words
    expected = {word: len(re.findall(f"{edge}{word}{edge}", text, re.IGNORECASE)) for word in keywords}
    found = KeywordMatcher(keywords, whole_words=whole_words).count(text)
    assert found == {word: hits for word, hits in expected.items() if hits}


@given(st.text(st.characters(categories=["Lu", "Ll", "Lo"]), min_size=1), st.sampled_from(["NFC", "NFD"]))
def test_a_word_is_found_composed_or_not(word, form):
    assert count(word, unicodedata.normalize(form, word)) == 1


@given(st.lists(st.text("aAb é", max_size=3), min_size=1, max_size=5), st.text("aAb é\n", max_size=30))
def test_the_count_is_that_of_the_hits(keywords, text):
    matcher = KeywordMatcher(keywords)
    assert matcher.count(text) == Counter(keyword for keyword, _, _ in matcher.hits(fold(text)))
