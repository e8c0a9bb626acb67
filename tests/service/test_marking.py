from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawler.web.document import Document
from webcrawler.web.inert import as_document, inert_page, text_view
from webcrawler.web.keywords import KeywordMatcher, fold
from webcrawler.web.marks import (
    HIT_ATTRIBUTE,
    Place,
    anchor,
    keyword_finder,
    mark_elements,
    mark_text,
    merged,
)
from webcrawler.web.text import page_text

URL = "http://site.test/shop/page"
HTML = "text/html; charset=utf-8"

WORDS = ["te", "a", "tea", "TEA", "t", "e", "\u0301", "é", "ß", "ss", "İ", "i", "ﬁ", "’", "'", "\u00ad", "茶"]
WORDS += [" \u200b ", "\u1112", "\u1161", "\u11ab", "한", " ", " ", "\n", "&nbsp;", "&lt;"]
TAGS = ["<b>", "</b>", "<a href=x>", "</a>", "<p>", "</p>", "<br>", "<li>", "<mark>", "</mark>", "<!--tea-->"]
TAGS += ["<script>tea</script>", "<i hidden>tea</i>", "<img alt=tea>", "<ruby>t<rt>tea</rt></ruby>"]
TAGS += ["<textarea>tea</textarea>", "<select><option>tea</select>", "<svg><text>tea</text></svg>"]
KEYWORDS = ["tea", "te", "a t", "tea tea", "té", "é", "ss", "i", "fi", "'", "한", "茶", "<"]

pages = st.lists(st.sampled_from(WORDS * 3 + TAGS), min_size=5, max_size=60).map("".join)


def view(markup, *keywords, whole_words=False, content_type=HTML, show=inert_page):
    """The page as it is served, and its places."""
    document = as_document(URL, markup.encode() if isinstance(markup, str) else markup, content_type)
    places = mark_text(
        document.tree.root, keyword_finder([KeywordMatcher(keywords, whole_words=whole_words)])
    )
    return show(document), places


def marked_texts(shown):
    """The text of each place, as a browser would find it in what is served."""
    tree = Document(URL, shown.encode(), HTML).tree
    places = defaultdict(str)
    for mark in tree.select(f"[{HIT_ATTRIBUTE}]"):
        places[int(mark.attr(HIT_ATTRIBUTE))] += mark.text
    assert all(len(tree.select(f"#{anchor(place)}")) == 1 for place in places)
    return [places[place] for place in sorted(places)]


def letters(text):
    return "".join(fold(text).split())


@settings(max_examples=300)
@given(pages, st.sets(st.sampled_from(KEYWORDS), min_size=1), st.booleans())
def test_marks_agree_with_the_crawls_counts_and_change_no_text(markup, keywords, whole_words):
    text = page_text(URL, markup.encode(), HTML)
    hits = KeywordMatcher(keywords, whole_words=whole_words).hits(fold(text))
    counted = len(merged((start, end) for _, start, end in hits))
    for show in inert_page, text_view:
        shown, places = view(markup, *keywords, whole_words=whole_words, show=show)
        assert len(marked_texts(shown)) == len(places) == counted
        assert page_text(URL, shown.encode(), HTML).split() == text.split()


@settings(max_examples=300)
@given(pages, st.sampled_from(["tea", "a t", "tea tea", "té", "한", "茶"]))
def test_each_hit_is_one_place_that_holds_just_the_keyword(markup, keyword):
    count = KeywordMatcher([keyword]).count(page_text(URL, markup.encode(), HTML)).get(keyword, 0)
    found = [letters(text).rstrip("\u0301") for text in marked_texts(view(markup, keyword)[0])]
    assert found == [letters(keyword)] * count


def test_a_hit_runs_across_inline_tags_and_line_breaks_but_not_blocks():
    shown, _ = view("<p>Gr<b>een</b><br>\n tea</p><p>green</p><p>tea</p>", "green tea")
    assert marked_texts(shown) == ["Green\n tea"]


def test_a_snippet_that_starts_at_a_heading_is_most_like_that_heading():
    _, places = view("<li>Tea<li>Milk</li><h2>Tea<a>¶</a></h2><p>It is a drink.<p>Tea is grown.", "tea")
    assert [Place.at("Tea It is a drink.", 0).likeness(place) for place in places] == [3, 13, 3]


def test_hits_that_overlap_share_a_place():
    shown, _ = view("Straße green teapot", "green tea", "teapot", "strasse")
    assert marked_texts(shown) == ["Straße", "green teapot"]


@pytest.mark.parametrize("show", [inert_page, text_view])
def test_an_element_is_marked_by_its_text_or_else_by_its_markup(show):
    markup = """<head><link rel=canonical href=/a class=x></head><p id=webcrawler-hit-1
        data-webcrawler-hit=7>own <a class=x href=/b>Green <b>tea</b></a><img class=x src=/c>
        <ul hidden><li><a class=x href=/d>menu</a></ul><svg><a class=x href=/e><text>drawn</text></a></svg>"""
    document = as_document(URL, markup.encode(), HTML)
    assert len(mark_elements(document.tree.root, document.tree.select(".x"))) == 5
    assert [letters(text) for text in marked_texts(show(document))] == [
        '<linkrel="canonical"href="/a"class="x">',
        "greentea",
        '<imgclass="x"src="/c">',
        "menu",
        '<aclass="x"href="/e">',
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "<script>boo()</script>",
        "<body onload=boo()><img src=x onerror=boo()>",
        "<a href=' java\nscript:boo()'>a</a><a href='data:text/html,boo'>b</a>",
        "<svg><script>boo()</script><a xlink:href='javascript:boo()'><set to='javascript:boo()'/></a></svg>",
        "<iframe srcdoc='boo'></iframe><object data=boo></object><embed src=boo>",
        "<meta http-equiv=refresh content='0;url=boo'><link rel=prefetch href=boo>",
        "<form action=boo><button formaction=boo>a</button></form><a href=a ping=boo>b</a>",
        "<base href='javascript:boo()'><html manifest=boo>",
        "<body><noscript><p title='</noscript><img src=x onerror=boo()>'></noscript>",
    ],
)
def test_nothing_that_acts_is_left(markup):
    assert "boo" not in view(markup)[0]


def test_the_page_keeps_what_makes_its_look():
    kept = [
        '<html lang="fr" class="dark">',
        '<link rel="stylesheet" href="look.css">',
        "<style>p > b { color: red }</style>",
        '<body class="home" bgcolor="#eee">',
        '<shop-card style="margin: 0"><img src="data:image/gif;base64,R0"></shop-card>',
        '<svg viewBox="0 0 1 1"><path d="M0 0"></path></svg>',
    ]
    shown, _ = view("".join(kept))
    assert [part for part in [*kept, f'<base href="{URL}"'] if part not in shown] == []
    assert not shown.startswith("<!doctype")
    assert view("<!DOCTYPE html>")[0].startswith("<!doctype html>")


def test_a_page_in_another_encoding_and_plain_text_are_read_as_the_crawl_read_them():
    latin = view("<meta charset=latin1>thé".encode("latin-1"), "thé", content_type="text/html")[0]
    plain = view("<b>thé</b>".encode("latin-1"), "<b>thé", content_type="text/plain; charset=latin1")[0]
    assert (marked_texts(latin), marked_texts(plain)) == (["thé"], ["<b>thé"])
