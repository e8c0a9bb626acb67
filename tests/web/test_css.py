import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.css import css_addresses, decode_css, rewrite_css


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("@import 'a' layer(x); @IMPORT url(b) print; p { content: 'url(no)' } /* url(no) */", ["a", "b"]),
        ("@font-face { src: URL( 'a' ) format('woff'), url(b\\ c) }", ["a", "b c"]),
        ("@media print { p { background: image-set('a' 1x type('image/png'), url(b) 2x) } }", ["a", "b"]),
        ("@namespace url(no); @supports (mask: url(no)) { p { --x: url(a) } }", ["a"]),
        ("{" * 5000 + "url(a)", []),
    ],
    ids=range(5),
)
def test_a_style_sheet_loads_what_a_browser_would(css, expected):
    assert css_addresses(css) == expected


def test_rewriting_changes_only_the_addresses():
    css = "/* é */ @import 'a'; p>i { background: url(b) , url(c) }"
    rewritten = rewrite_css(css, {"a": "x", "b": '"</style>'}.get)
    assert rewritten == '/* é */ @import "x"; p>i { background: url("\\"\\3c /style>") , url(c) }'


def test_a_style_sheet_is_decoded_by_its_own_rule():
    assert decode_css('@charset "koi8-r";чай'.encode("koi8-r"), "text/css") == "чай"


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_any_address_is_read_back_as_it_was_written(address):
    assert css_addresses(rewrite_css("url(a) url('b')", lambda _: address)) == [address, address]
