import pytest

from webcrawler.web.scope import HostPattern, Scope


@pytest.mark.parametrize(
    ("start", "hosts", "inside", "outside"),
    [
        (
            "https://a.test",
            [],
            "http://a.test https://www.a.test",
            "https://b.a.test https://a.test:8443 https://a.test:80 https://a.test.evil https://wwwa.test",
        ),
        ("http://www.a.test:81", [], "https://a.test:81", "http://a.test http://www.www.a.test:81"),
        ("http://[::1]:81", [], "http://[::1]:81", "http://[::1] http://[::2]:81"),
        ("http://a.test", ["B.test"], "http://b.test:81 https://www.b.test", "http://a.test http://c.b.test"),
        ("http://a.test", ["*.b.test"], "http://b.test http://d.c.b.test", "http://bb.test"),
        ("http://a.test", ["b.test:443", "c.test:80"], "https://b.test http://c.test", "http://b.test"),
        ("http://a.test", ["bücher.test", "https://b.test/"], "http://xn--bcher-kva.test http://b.test", ""),
        ("http://a.test", ["*"], "https://b.test:1 http://[::1]", ""),
    ],
)
def test_scope_is_the_start_site_or_the_named_hosts(start, hosts, inside, outside):
    scope = Scope([start], hosts)
    assert [origin for origin in f"{inside} {outside}".split() if f"{origin}/" in scope] == inside.split()


@pytest.mark.parametrize("within", ["/docs", "/docs/"])
def test_within_is_a_whole_path_segment(within):
    scope = Scope(["http://a.test"], within=within)
    targets = [f"{within}?a", "/docs/a", "/docs-old/", "/Docs/", "/", "/a/docs/", "/?/docs/"]
    assert [target for target in targets if f"http://a.test{target}" in scope] == targets[:2]


def test_an_adopted_site_is_in_scope():
    scope = Scope(["http://a.test"])
    assert [scope.adopt("https://b.test"), scope.adopt("https://www.b.test")] == [True, False]
    assert "http://b.test/" in scope


@pytest.mark.parametrize("text", ["a.test/docs", "*a.test", "a.*", "me@a.test", "a b", "a.test:x", "*."])
def test_what_is_no_host_is_refused(text):
    with pytest.raises(ValueError, match="a host looks like"):
        HostPattern.parse(text)
