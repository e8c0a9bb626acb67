from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawler.parse.links import LinkResolver
from webcrawler.web.document import Document

PIECES = ["/", "//", "\\", ".", "..", "a", "b.html", "?", "#", "x=1", " ", "\t", "é", "`", "<", "%", "@", ":"]
hrefs = st.lists(st.sampled_from([*PIECES, "http:", "https://", "one.test"]), max_size=5).map("".join)
pages = st.tuples(
    st.sampled_from(["http://one.test", "https://one.test", "http://two.test:81"]),
    st.sampled_from(["/", "/a", "/a/", "/a/b.html", "/a/b.html?x=/1", "/a/a#/route", "/b.html"]),
    st.sampled_from(["utf-8", "windows-1252"]),
    st.sampled_from(["", "", "<base href=/a/a>", "<base href=mailto:a>", "<base href=ftp://one.test/a/>"]),
)


@settings(max_examples=400)
@given(st.lists(pages, min_size=2, max_size=6), st.lists(hrefs, min_size=1, max_size=12))
def test_what_the_resolver_remembers_never_changes_a_link(pages, hrefs):
    resolver = LinkResolver()
    for origin, target, charset, head in pages:
        document = Document(origin + target, head.encode(), f"text/html; charset={charset}")
        assert resolver.resolve(document, hrefs) == [resolver.link(document.resolve(href)) for href in hrefs]
