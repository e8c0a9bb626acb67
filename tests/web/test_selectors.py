"""Selectors against parsel, which is what Scrapy's responses use."""

import pickle
from random import Random

import parsel
import pytest

from webcrawler.web.document import Document
from webcrawler.web.selectors import FieldSelectors, Selector


def document(markup):
    return Document("http://site.test/", markup.encode(), "text/html; charset=utf-8", positions=True)


def ours(markup, selector):
    return FieldSelectors({"field": selector}).values(document(markup))["field"]


def scrapys(markup, language, selector):
    return getattr(parsel.Selector(text=markup, type="html"), language)(selector).getall()


PAGE = """<!doctype html><html lang="en"><head><title>Tea &amp; cups</title>
<noscript><img src="pixel.gif"></noscript><meta name="description" content="All tea">
<script type="application/ld+json">{"a": "<b>&amp;"}</script></head><body class="shop">
<h1 id="top" class="w-1/2 Big">Green&nbsp;<b>tea</b> &lt;3<!-- new --></h1>
<table id="bare"><col span="2"><tr><td>1<td>2<tr><td>3</table>
<table id="full"><thead><tr><th>h<tbody><tr><td>9</table>
<p>one<div>two</div></p><p>three</p>
<svg viewBox="0 0 1 1"><linearGradient id="g"/><text>t</text></svg>
<template><p class="later">four</p></template>
<a href="/a b?é" rel="next">Next</a><input type="checkbox" name="gift" checked>
<parent-item>five</parent-item></body></html>"""

CSS = """\
title::text
head > meta::attr(content)
noscript img::attr(src)
body::attr(class)
h1::text
h1 ::text
h1 *::text
H1 > B
#top
.Big::text
.big::text
.w-1\\/2::attr(id)
table > tr > td::text
table > tbody > tr > td::text
tbody td::text
table > col::attr(span)
#bare
#bare > :nth-child(2) td:last-child::text
p:nth-of-type(2)::text
p
.later::text
svg::attr(viewbox)
lineargradient::attr(id)
a[href^="/a"]::attr(href)
a:contains("Next")::attr(rel)
input:checked::attr(name)
h1:has(b)::attr(id)
th::text, #bare td::text
#bare td::text, th::text
:scope > body > a::text
parent-item::text
::attr(lang)"""

XPATH = """\
//h1/text()
//h1//text()
//h1/comment()
/html/head/meta/@content
body/a/@href
./body/table[1]/tr[2]/td/text()
//table/tbody/tr/td/text()
(//td)[last()]/text()
//td[. > 1 and (. < 9)]/text()
//td[.=1]/following-sibling::td/text()
descendant::th/text()
@lang
count(//p)
sum(//td) div 2
boolean(//h1)
boolean(//h2)
string(//h1)
normalize-space(//table)
//*[has-class("Big", "w-1/2")]/@id
//a[re:test(@href, "^/A", "i")]/text()
re:replace(//title, "[aeiou]", "g", "_")
set:difference(//td, //tbody//td)/text()
//a[contains(., "x") or @rel="(["]/text()
//script[@type="application/ld+json"]/text()
//svg/@viewbox
//b/.."""


@pytest.mark.parametrize(
    ("language", "selector"),
    [*(("css", each) for each in CSS.splitlines()), *(("xpath", each) for each in XPATH.splitlines())],
)
def test_a_selector_gives_what_scrapy_gives(language, selector):
    assert ours(PAGE, selector) == scrapys(PAGE, language, selector)


BLOCKS = ["#text", "span", "p", "div", "ul", "table", "template"]
CHILDREN = {
    **dict.fromkeys(["div", "li", "td", "template"], BLOCKS),
    **{tag: ["#text", "#text", "span"] for tag in ("span", "p")},
    "ul": ["li"],
    "table": ["tr", "tr", "tbody", "thead"],
    "thead": ["tr"],
    "tbody": ["tr"],
    "tr": ["td"],
}
TEXTS = ["tea", " ", "a &amp; b", "\n x ", "茶", "&nbsp;", "<!--c-->", "<br>"]
ATTRIBUTES = ["", "", ' class="a"', ' class="b\ta"', ' class="A ab"', ' id="x"', ' title="t"']
TAGS = ["*", "*", "div", "span", "p", "li", "table", "tbody", "tr", "td"]
CSS_TESTS = ["", "", "", ".a", "#x", "[title]", ":first-child", ":nth-child(2)", ":not(.a)", ":empty"]
AXES = ["/", "/", "//", "/following-sibling::", "/ancestor::", "/preceding::", "/../"]
XPATH_TESTS = ["", "", "[1]", "[last()]", "[@class]", "[has-class('a')]", "[contains(., 'tea')]"]


def random_markup(pick, tag="div", depth=5):
    if tag == "#text":
        return pick(TEXTS)
    children = [
        random_markup(pick, pick(CHILDREN[tag]), depth - 1) for _ in range(pick([1, 2, 3]) * bool(depth))
    ]
    # lxml writes an empty li without its end tag.
    return f"<{tag}{pick(ATTRIBUTES)}>{''.join(children) or 'x' * (tag == 'li')}</{tag}>"


def random_css(pick):
    steps = [
        pick([" ", " > ", " > ", " + ", " ~ "]) + pick(TAGS) + pick(CSS_TESTS) for _ in range(pick([0, 1, 2]))
    ]
    return pick([*TAGS, ".a", "#x"]) + "".join(steps) + pick(["", "::text", " ::text", "::attr(class)"])


def random_xpath(pick):
    steps = [pick(AXES) + pick(TAGS) + pick(XPATH_TESTS) for _ in range(pick([0, 1, 2]))]
    return f"//{pick(TAGS)}{''.join(steps)}{pick(['', '/text()', '//text()', '/@class'])}"


def test_random_selectors_give_what_scrapy_gives_on_random_pages():
    pick, with_values = Random(1).choice, 0
    for _ in range(60):
        markup = (
            f"{pick(['', '<!doctype html>'])}<html><head></head><body>{random_markup(pick)}</body></html>"
        )
        for language, make in [("css", random_css), ("xpath", random_xpath)] * 5:
            selector = make(pick)
            expected = scrapys(markup, language, selector)
            assert ours(markup, selector) == expected, (markup, selector)
            with_values += bool(expected)
    assert with_values > 100


@pytest.mark.parametrize("each", ["tr", ".//tr", "table > tr"])
def test_within_each_element_too(each):
    fields = {"css": "td::text", "own": "::text", "relative": "./td[1]/text()", "absolute": "//title/text()"}
    page = parsel.Selector(text=PAGE)
    assert FieldSelectors(fields, each).rows(document(PAGE)) == [
        {
            name: (row.xpath if "/" in selector else row.css)(selector).getall()
            for name, selector in fields.items()
        }
        for row in (page.xpath if "/" in each else page.css)(each)
    ]


def test_a_field_can_select_the_element_itself():
    rows = FieldSelectors({"name": ".card::attr(id)"}, ".card").rows(
        document("<p class=card id=a><p class=card id=b>")
    )
    assert rows == [{"name": ["a"]}, {"name": ["b"]}]


@pytest.mark.parametrize(
    "markup", [PAGE, "<table><tr><td>1</table>a</p>b<svg viewBox=1>"], ids=["all", "some"]
)
def test_the_tree_can_be_kept_as_it_was_for_the_rest_of_the_parse(markup):
    page = document(markup)
    before = page.tree.html
    fields = {"box": "svg::attr(viewbox)", "cell": "table > tr > td::text", "text": "body::text"}
    found = FieldSelectors(fields).values(page, keep_tree=True)
    assert page.tree.html == before
    assert found == {name: ours(markup, selector) for name, selector in fields.items()}


def test_a_selection_can_go_to_another_process():
    selection = pickle.loads(pickle.dumps(FieldSelectors({"cell": "td::text"}, "#full")))
    assert selection.rows(document(PAGE)) == [{"cell": ["9"]}]


def test_a_stray_end_tag_parts_no_text():
    assert (
        ours("<div>a</p>b</div>", "div::text") == scrapys("<div>a</p>b</div>", "css", "div::text") == ["ab"]
    )


def test_a_page_cannot_make_a_selector_fail():
    assert ours('<p title="(">x', "//p[re:test(., @title)]") == []


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        (" ", "empty"),
        ("b::txet", "::txet is unknown"),
        ("b::text[", "not valid CSS"),
        ("div..price", "not valid CSS"),
        ("a[href=/x]", "not valid CSS"),
        ("div[@id='x']", "an XPath starts with"),
        ("//div[", "not valid XPath"),
        ("//div)", "not valid XPath"),
        ("//div/::text", "not valid XPath"),
        ("//table[contians(., 'x')]", "contians"),
        ("//table[@id and contains(@id)]", "contains"),
        ("//table[@id = $wanted]", "variable"),
        ("//table[@id and re:test(., '(')]", "not valid XPath"),
        ("//table[has-class()]", "has-class"),
        ("//dc:title", "prefix"),
    ],
)
def test_a_bad_selector_is_refused_before_any_page(selector, cause):
    with pytest.raises(ValueError, match=cause):
        Selector(selector)
