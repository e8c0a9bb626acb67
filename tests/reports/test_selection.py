import re

import pytest

from webcrawler.reports.selection import PageFilter, Selection
from webcrawler.store.readable import ReadablePage

SITE = "http://site.test"


def page(target, status=200, canonical=None, noindex=False, body=None):
    canonical = canonical and SITE + canonical
    return ReadablePage(
        0, 0, SITE + target, status, None, None, canonical, noindex, (body or target).encode()
    )


def kept(pages, **wanted):
    return [each.url.removeprefix(SITE) for each in Selection(pages, PageFilter(**wanted)).pages]


SOME_OF_EACH = [
    page("/index.html", body="home"),
    page("/", body="home"),
    page("/a"),
    page("/print/a", canonical="/a"),
    page("/b", canonical="/not-crawled"),
    page("/secret", noindex=True),
    page("/gone", status=404),
]


def test_it_leaves_out_and_counts_each_kind():
    assert kept(SOME_OF_EACH) == ["/", "/a", "/b"]
    assert Selection(SOME_OF_EACH).left_out.sentence() == (
        "Left out 1 noindex page, 1 error page and 2 duplicates; --all-pages brings them back."
    )
    assert len(kept(SOME_OF_EACH, all_pages=True)) == len(SOME_OF_EACH)


def test_a_duplicate_stands_in_for_an_original_that_the_patterns_rule_out():
    assert kept(SOME_OF_EACH, match=[re.compile("/print/"), re.compile("/b")], ignore=[re.compile("b$")]) == [
        "/print/a"
    ]


def test_a_pattern_may_spell_letters_as_people_do():
    assert kept([page("/%C3%BCber"), page("/a")], match=[re.compile("über")]) == ["/%C3%BCber"]


def test_noindex_does_not_count_where_most_of_the_site_says_it():
    assert len(kept([page("/"), *(page(f"/{n}", noindex=True) for n in range(3))])) == 4


@pytest.mark.parametrize("article", ["/wiki/{}", "/index.php?title={}"])
def test_a_wikis_many_forms_do_not_make_it_a_noindex_site(article):
    articles = [article.format(n) for n in range(3)]
    forms = [
        "/index.php?title={}&action=edit",
        article.format("Special:WhatLinksHere/{}"),
        article.format("Talk:{}"),
    ]
    pages = [*map(page, articles), *(page(form.format(n), noindex=True) for form in forms for n in range(3))]
    assert kept(pages) == articles


@pytest.mark.parametrize("home", ["/", "/start"])
def test_one_canonical_url_for_the_whole_site_is_a_mistake(home):
    pages = [page(target, canonical=home) for target in [home, f"{home}?ref=x", *(f"/{n}" for n in range(5))]]
    assert kept(pages) == [home, *(f"/{n}" for n in range(5))]
