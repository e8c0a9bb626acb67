import can_ada
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web import urls

BASE = can_ada.parse("http://a.test/d/p?q")
PIECES = [
    *"/\\?#&;=@:. %é\t",
    *("//", "..", "a", "b.test", "https:", "[::1]", ":80", "utm_x=1", "gclid", ";jsessionid=1", "%2e", "#/"),
]
hrefs = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
web_urls = hrefs.map(lambda href: urls.resolve(href, BASE)).filter(lambda url: url and urls.is_web(url))


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("", "http://a.test/d/p?q"),
        ("?", "http://a.test/d/p?"),
        ("http:x", "http://a.test/d/x"),
        ("https:x", "https://x/"),
        ("\\\\b.test\\x", "http://b.test/x"),
        (" \x01../../.\n./x\t ", "http://a.test/x"),
        ("%2E%2e/x", "http://a.test/x"),
        ("HTTP://B.Test:80", "http://b.test/"),
        ("//faß.test/é?é#é", "http://xn--fa-hia.test/%C3%A9?%C3%A9#%C3%A9"),
        ("//0x7f.1/", "http://127.0.0.1/"),
        ("/%zz|[]?'", "http://a.test/%zz|[]?%27"),
        ("//b.test:65536/", None),
        ("//b c/", None),
    ],
)
def test_an_href_resolves_as_in_a_browser(href, expected):
    assert urls.resolve(href, BASE) == expected


@pytest.mark.parametrize(
    ("codec", "href", "target"),
    [
        ("cp1251", "/я?я#я", "/%D1%8F?%FF#%D1%8F"),
        ("cp932", "/?表", "/?%95\\"),
        ("cp1252", "/?☃", "/?%26%239731%3B"),
        ("cp1252", "/#?é", "/#?%C3%A9"),
    ],
)
def test_only_the_query_is_written_in_the_page_encoding(codec, href, target):
    assert urls.resolve(href, BASE, codec) == f"http://a.test{target}"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (" example.com\n", "https://example.com/"),
        ("localhost:8000/a", "https://localhost:8000/a"),
        ("me:pw@a.test", "https://me:pw@a.test/"),
        ("//a.test", "https://a.test/"),
        ("[::1]:8000", "https://[::1]:8000/"),
        ("HTTP:/a.test", "http://a.test/"),
        *[(bad, None) for bad in ("", "ftp://a.test", "file:///a", "./a.html", "/a", "mailto:me@a.test")],
        *[
            (bad, None)
            for bad in ("javascript:1+1", "a b", "https://", "\udcff", "http//a.test", "C:\\a.html")
        ],
    ],
)
def test_a_typed_url_is_what_the_person_means(typed, expected):
    assert urls.parse_typed(typed) == expected


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("/a#b?utm_x=1", "/a"),
        ("/?utm_source=1&gclid=2&fbclid", "/"),
        ("/?b=1&UTM_Medium=x&a=2", "/?b=1&a=2"),
        ("/?PHPSESSID=1&&a", "/?&a"),
        ("/a;JSESSIONID=1.n2;v=1/b?jsessionid=1", "/a;v=1/b"),
        ("/a/..;jsessionid=1/b", "/b"),
        ("/?view=1&my+sort=2&my%20sort=3&View=4", "/?View=4"),
    ],
)
def test_identity_drops_tracking_sessions_and_ignored_parameters(target, expected):
    assert urls.identity(f"http://me:pw@a.test{target}", ["view", "my sort"]) == f"http://a.test{expected}"


@pytest.mark.parametrize(
    "target", ["/a?", "/A//b/", "/%7e%2F?b&a=%2f+", "/@me?to=a@b", "/?utm=1&xgclid=2", "/?to=/a;jsessionid=1"]
)
def test_identity_rewrites_nothing_else(target):
    assert urls.identity(f"http://a.test{target}") == f"http://a.test{target}"


@pytest.mark.parametrize(
    ("fragment", "kept"), [("#/a?b", "#/a?b"), ("#!a", "#!a"), ("#/", ""), ("#!/", ""), ("#top", "")]
)
def test_a_start_url_keeps_a_scripts_route(fragment, kept):
    assert urls.start_identity(f"http://a.test/?gclid=1{fragment}") == f"http://a.test/{kept}"


@given(web_urls)
def test_an_identity_is_its_own_identity_and_has_no_credentials(url):
    identity = urls.identity(url)
    parsed = can_ada.parse(identity)
    assert urls.identity(parsed.href) == identity
    assert (parsed.username, parsed.password, parsed.hash) == ("", "", "")


@given(web_urls)
def test_cutting_a_url_up_agrees_with_the_parser(url):
    parsed = can_ada.parse(url)
    assert urls.host_and_port(url) == (parsed.hostname, int(parsed.port) if parsed.port else None)
    assert urls.origin(urls.without_userinfo(url)) == parsed.origin
    assert urls.target(url).removesuffix("?") == (parsed.pathname + parsed.search).removesuffix("?")


@given(st.text() | hrefs)
def test_any_typed_text_is_a_web_url_or_none(text):
    url = urls.parse_typed(text)
    assert url is None or (urls.is_web(url) and url.isascii())
