import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.directives import (
    canonical_in_link_header,
    parse_refresh,
    related_pages_in_link_header,
    robots_directives,
)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NoIndex,NOFOLLOW"], "noindex nofollow"),
        (["none"], "noindex nofollow"),
        (["noindex nofollow max-snippet:-1"], "noindex nofollow"),
        (["max-image-preview: none; noindex"], "noindex"),
        (["unavailable_after: Wed, 03 Dec 2031 13:09:53 GMT, nofollow"], "nofollow"),
        (["googlebot: noindex, nofollow"], ""),
        (["googlebot: noindex", "nofollow"], "nofollow"),
        (["otherbot: nofollow, WebCrawler: noindex"], "noindex"),
        (["index, follow"], ""),
        (["noarchive: yes, nofollow"], "nofollow"),
        (["noindex: true, nofollow: false"], "noindex"),
    ],
)
def test_robots_directives_are_those_addressed_to_us(values, expected):
    assert robots_directives(values, "webcrawler/1.0") & {"noindex", "nofollow"} == set(expected.split())


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (" 0 ; URL = /a", (0, "/a")),
        ("1.9,/a", (1, "/a")),
        (".5 url=/a", (0, "/a")),
        ("0;url='/a'b", (0, "/a")),
        ("0;url=\"/a'b", (0, "/a'b")),
        ("0;urls", (0, "urls")),
        ("30", (30, "")),
        *[(bad, None) for bad in ("", "url=/a", "-1;url=/a", "0x;url=/a", "٣;url=/a")],
    ],
)
def test_a_refresh_is_read_by_the_steps_of_html(value, expected):
    assert parse_refresh(value) == expected


@given(st.integers(0, 10**6), st.text("/a;,= ?").map("/".__add__), st.sampled_from(["", "'", '"']))
def test_any_written_refresh_is_read_back(seconds, href, quote):
    assert parse_refresh(f"{seconds}; url={quote}{href}{quote}") == (seconds, href)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (['</a,b>; rel=preload, </c>; type=x; REL="next Canonical"'], "/c"),
        (["</a>; rel=next", "</b>;rel=canonical"], "/b"),
        (['</a>; title="canonical"; rel=next'], None),
    ],
)
def test_a_link_header_may_name_the_canonical_url(values, expected):
    assert canonical_in_link_header(values) == expected


def test_a_link_header_names_next_pages_and_translations():
    values = ['</2>; rel="next", </de>; rel=alternate; hreflang=de', "</s.css>; rel=preload"]
    assert related_pages_in_link_header(values) == ["/2", "/de"]
