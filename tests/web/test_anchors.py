import pytest

from webcrawler.web.anchors import anchor_names, missing_anchor
from webcrawler.web.document import Document

MARKUP = """<p id=here><a name=old></a><input name=field><p id="café"><p id="th%C3%A9"><p id="a b">
    <p id="&lt;init&gt;()"><svg><g id=drawn /></svg>
    <div><template shadowrootmode=open><p id=shadow></template></div>"""
NAMES = set(anchor_names(Document("http://a.com/", MARKUP.encode(), "text/html; charset=utf-8")))


@pytest.mark.parametrize(
    "fragment",
    [
        *("here", "here ", "old", "drawn", "shadow", "", "top", "TOP"),
        *("café", "caf%C3%A9", "thé", "th%C3%A9", "a b", "a%20b", "%3Cinit%3E()"),
        *(":~:text=tea", "here:~:text=tea", "/route", "!route", "tab=2"),
    ],
)
def test_a_fragment_that_works_in_a_browser_misses_nothing(fragment):
    assert missing_anchor(fragment, NAMES.__contains__) is None


@pytest.mark.parametrize(
    ("fragment", "missing"),
    [("Here", "Here"), ("field", "field"), ("lost:~:text=tea", "lost"), ("né", "n%C3%A9"), ("%ff", "%ff")],
)
def test_a_missing_anchor_is_named_as_in_a_url(fragment, missing):
    assert missing_anchor(fragment, NAMES.__contains__) == missing
