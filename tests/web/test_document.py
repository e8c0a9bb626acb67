import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.document import Document, link_label, link_labels
from webcrawler.web.text import visible_text

URL = "http://a.test/d/p"
XHTML = "application/xhtml+xml"


def read(markup, content_type="text/html"):
    return Document(URL, markup.encode() if isinstance(markup, str) else markup, content_type)


def hrefs(document):
    return [href for _, href in document.links()]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<A HREF=a href=b><area href='c'><iframe src=d></iframe>", ["a", "c", "d"]),
        ("<frameset><frame src=a><frameset><frame src=b>", ["a", "b"]),
        ("<a name=x></a><a href></a><iframe src=''></iframe><link href=a><img src=b>", [""]),
        ("<a href='?a&copy=1&amp;b&#47;&lt'>", ["?a&copy=1&b/<"]),
        ("<svg><a href='a'/><a xlink:href='b'/></svg><a xlink:href=c>", ["a", "b"]),
        ("<table><a href=a></a><tr><td><a href=b></a></table></html><a href=c>", ["a", "b", "c"]),
        ("<!--><a href=a></a><!-- --!><a href=b></a><!-- <a href=c>", ["a", "b"]),
        ("<title><a href=a></title><style><a href=b></style><xmp><a href=c></xmp>", []),
        ("<script><!--<script></script><a href=a>--></script><a href=b>", ["b"]),
        ("<template><a href=a></a></template><p><template shadowrootmode=open><a href=b>", ["b"]),
        ("<span>" * 5000 + "<a href=a>", ["a"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_links_are_those_that_a_browser_shows(markup, expected):
    assert hrefs(read(markup)) == expected


def test_xhtml_closes_its_own_empty_elements():
    assert hrefs(read('<html><script src="s"/><title/><a id="top"/><a href="a">a</a></html>', XHTML)) == ["a"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<base target=_top><base href=/b/><base href=/c/>", "http://a.test/b/x"),
        ("<base href=''><base href=/c/>", "http://a.test/d/x"),
        ("<p>text<base href=//b.test>", "http://b.test/x"),
        ("<base href='http://[bad'>", "http://a.test/d/x"),
        ("<base href='javascript:1'>", "http://a.test/d/x"),
        ("<template><base href=/b/></template>", "http://a.test/d/x"),
        ("<base href='mailto:me'>", None),
    ],
)
def test_the_first_base_with_an_href_applies(markup, expected):
    assert read(markup).resolve("x") == expected


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("чай €".encode("utf-8-sig"), "text/html; charset=koi8-r"),
        ("чай €".encode("utf-16"), "text/html; charset=utf-8"),
        ("<meta charset=utf-8>чай €".encode("cp1251"), 'text/html; Charset="CP1251"'),
        ("<meta charset=cp1251>чай €".encode("cp1251"), "text/html; charset=nonsense"),
        ("<meta http-equiv=content-type content='a;charset=cp1251'>чай €".encode("cp1251"), "text/html"),
        (f"<style>{' ' * 3000}</style><meta charset=cp1251>чай €".encode("cp1251"), "text/html"),
        ("<meta charset=utf-16>чай €".encode(), "text/html"),
        ("чай €".encode(), "text/html"),
        ("чай €".encode("gb18030"), "text/html; charset=gb2312"),
        ("<?xml version='1.0' encoding='cp1251'?><p>чай €</p>".encode("cp1251"), XHTML),
        ("<?xml version='1.0' encoding='cp1251'?><p>чай €</p>".encode(), f"{XHTML}; charset=utf-8"),
        ("<meta charset='cp1251'/>чай €".encode(), XHTML),
    ],
    ids=range(12),
)
def test_the_encoding_is_the_one_a_browser_chooses(body, content_type):
    assert visible_text(read(body, content_type).tree) == "чай €"


@pytest.mark.parametrize(
    ("content_type", "query"),
    [
        ("text/html; charset=iso-8859-1", "%80"),
        ("text/html; charset=euc-kr", "%A2%E6"),
        ("text/html; charset=utf-16", "%E2%82%AC"),
        ("text/html; charset=x-user-defined", "%26%238364%3B"),
        (XHTML, "%E2%82%AC"),
    ],
)
def test_a_query_takes_the_encoding_of_its_page(content_type, query):
    assert read("", content_type).resolve("?€") == f"{URL}?{query}"


def test_the_head_is_heeded_wherever_it_stands():
    document = read(
        "<svg><title>Icon</title></svg><title> Green\n tea &amp; more </title><title>Second</title>"
        "<meta NAME=' Description' content=Leaves>"
    )
    assert document.title == "Green tea & more"
    assert document.named_metas == [("description", "Leaves")]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("<title>Tea</title>", "/c"),
        ("<noscript><img src=a></noscript>", "/c"),
        ("<p><noscript></noscript>", None),
    ],
)
def test_a_canonical_link_counts_only_in_the_head(before, expected):
    assert read(f"{before}<link rel='alternate CANONICAL' href=/c>").canonical == expected


def test_the_head_names_next_pages_and_translations():
    document = read(
        "<link rel=NEXT href=2><link rel=prev href=0><link rel=alternate hreflang=de href=de>"
        "<link rel=alternate hreflang=de type=application/rss+xml href=feed><link rel=alternate href=amp>"
    )
    assert (document.related_pages, hrefs(document)) == (["2", "0", "de"], [])


@pytest.mark.parametrize("empty", ["<video/>", '<audio src="a/b" title="a>b" />', '<p hidden=""/>', "<br/>"])
def test_xhtml_keeps_the_text_after_an_empty_element(empty):
    assert visible_text(read(f"<html><body>{empty}tea</body></html>", XHTML).tree) == "tea"


def test_a_streamed_page_is_put_together_and_its_links_keep_their_order():
    document = read(
        '<main><!--$?--><template id="B:0"></template>Loading<!--$-->…<!--/$--><!--/$--><p>end</main>'
        '<a href=foot></a><div hidden id="S:0"><a href=in>green</a><table><tbody><template id="P:a">'
        '</template></table></div><table hidden><tbody id="S:a"><tr><td>tea</table><div hidden id=m>x'
    )
    assert (document.tree.find("main").text, hrefs(document)) == ("greenteaend", ["foot", "in"])
    assert visible_text(document.tree) == "green\ntea\nend"


@pytest.mark.parametrize(
    "hidden",
    ["<noscript>{}</noscript>", "<noscript><img src=a>{}</noscript>", "<template>{}</template>", "<!--{}-->"],
)
def test_a_refresh_that_a_browser_passes_over_is_none(hidden):
    markup = hidden.format("<meta http-equiv=refresh content=0>") + "<meta http-equiv=REFRESH content=5>"
    assert read(markup).refreshes == ["5"]


def test_a_link_is_labelled_by_its_text_image_and_attributes():
    markup = "<a href=a title=Leave><i>exit</i></a><a href=b><img alt=' Go\n on'></a><a href=c></a>"
    links = [element for element, _ in read(markup).links()]
    assert list(map(link_labels, links)) == [["exit", "Leave"], ["Go on"], []]
    assert list(map(link_label, links)) == ["exit", "Go on", ""]


TAGS = "a b p br rt ruby svg math table td select template noscript frameset title base script".split()  # noqa: SIM905
SOUP = [
    *(form.format(tag).encode() for tag in TAGS for form in ("<{}>", "</{}>", "<{} href=é hidden/>")),
    *(b"<template shadowrootmode=open>", b"<meta http-equiv=refresh>", b"<!--", b"<?x>", b"\0\xff", b"tea "),
    *(b'<div hidden id="S:0">', b'<template id="B:0"></template>', b"<!--/$-->", b"</div>"),
]


@given(st.lists(st.sampled_from(SOUP), max_size=40), st.sampled_from(["text/html", XHTML]))
def test_any_tag_soup_is_read(pieces, content_type):
    document = read(b"".join(pieces), content_type)
    assert all(document.resolve(href).isascii() for href in hrefs(document))
    assert set(document.refreshes) <= {""}
    assert all(line == " ".join(line.split()) for line in visible_text(document.tree).split("\n"))
