import pytest

from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.page import Parser
from webcrawler.records import Fetched

SITE = "http://a.test"


def parse(markup, **headers):
    fields = {name.encode(): [value.encode()] for name, value in headers.items()}
    fetched = Fetched(f"{SITE}/d/p", 200, {b"Content-Type": [b"text/html"], **fields}, markup.encode())
    return Parser(ParseOptions(find_signouts=True))(fetched, Hints(may_be_shell=True))


def paths(links):
    return [link.removeprefix(SITE) for link in links]


@pytest.mark.parametrize(
    ("text", "script", "redirect", "links", "needs_browser"),
    [
        ("Moved.", "location.replace('new')", f"{SITE}/d/new", ["/d/new"], False),
        ("Moved.", "setTimeout(() => location = 'new', 5000)", None, ["/d/new", "/a"], False),
        ("Tea. " * 200, "location.replace('new')", None, ["/d/new", "/a"], False),
        ("Moved.", "location.replace(find())", None, ["/a"], True),
        ("Moved.", "if (old) location.replace('new')", None, ["/a"], False),
    ],
    ids=["at once", "later", "no notice", "worked out", "for some"],
)
def test_a_script_s_move_is_a_redirect_or_a_link(text, script, redirect, links, needs_browser):
    parsed = parse(f"<p>{text} <a href=/a>Home</a></p><script>{script}</script>")
    assert (parsed.page.redirect, paths(parsed.page.links), parsed.is_shell) == (
        redirect,
        links,
        needs_browser,
    )


def test_a_page_that_only_the_head_names_is_a_link_and_comes_first():
    head = "<link rel=next href=2><link rel=alternate hreflang=de href=/de><link rel=alternate "
    head += "hreflang=en href=p>"
    parsed = parse(f"{head}<a href=/a></a><a href=2></a>", Link="</0>; rel=prev")
    assert (paths(parsed.page.links), parsed.link_order) == (["/0", "/de", "/a", "/d/2"], [0, 1, 2, 3])


def test_base_applies_to_a_meta_refresh_and_not_to_the_header():
    assert parse("<base href=/b/>", Refresh="0; url=x").page.redirect == f"{SITE}/d/x"
    assert parse("<base href=/b/><meta http-equiv=refresh content='0;x'>").page.redirect == f"{SITE}/b/x"


def test_links_that_sign_out_or_change_something_are_reported():
    parsed = parse(
        "<a href=/bye>Log out</a><a href=/x>Delete</a><a href=/7 data-method=delete>x</a>"
        "<a href=/8>Show</a><a href=/8 data-method=delete>Delete</a>"
    )
    found = parsed.signouts, parsed.unsafe, parsed.unsafe_method
    assert list(map(paths, found)) == [["/bye"], ["/x"], ["/7"]]
