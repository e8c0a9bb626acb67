import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.cookies import CookieJar

NOW = 1_800_000_000
HOME = "http://a.test/"


def sent(*headers, source=HOME, to=None, later=0):
    jar = CookieJar()
    for header in headers:
        jar.store(source, header.encode("latin-1"), NOW)
    return b"; ".join(jar.pairs_for(to or source, NOW + later)).decode("latin-1")


@pytest.mark.parametrize("pair", ["a=caf\xe9\xa0", 'a="x y"', "a=b=c,d", "a=", "nameless", "a[b]=1"])
def test_a_cookie_goes_back_as_it_came(pair):
    assert sent(f" {pair} ; HttpOnly") == pair


@pytest.mark.parametrize(
    "attribute",
    ["Max-Age=x", "Expires=Thu, 01 Foo 1999 00:00:00 GMT", "Version=2", "Port=9", "Domain=", "Path=x"],
)
def test_an_odd_attribute_does_not_cost_the_cookie(attribute):
    assert sent(f"a=1; {attribute}") == "a=1"


@pytest.mark.parametrize(
    ("source", "attribute", "to", "is_sent"),
    [
        ("http://[::1]:81/", "", "http://[::1]:81/", True),
        ("http://localhost/", "Domain=localhost", "http://localhost/", True),
        ("http://www.a.test/", "DOMAIN=.A.test", "https://b.a.test/", True),
        ("http://a.test/", "", "http://b.a.test/", False),
        ("http://a.test/", "Domain=b.test", "http://b.test/", False),
        ("http://aa.test/", "Domain=a.test", "http://a.test/", False),
        ("http://a.test/", "Domain=test", "http://b.test/", False),
        ("http://a.co.uk/", "Domain=co.uk", "http://b.co.uk/", False),
        ("http://a.github.io/", "Domain=github.io", "http://b.github.io/", False),
        ("http://127.0.0.1/", "Domain=0.0.1", "http://127.0.0.1/", False),
        ("https://a.test/", "Secure", "http://a.test/", False),
        ("http://a.test/d/p?/x", "", "http://a.test/d?x", True),
        ("http://a.test/d/p", "", "http://a.test/dd", False),
        ("http://a.test/d/p", "Path=/e/", "http://a.test/e/f", True),
        ("http://a.test/d/p", "Path=/e/", "http://a.test/e", False),
    ],
)
def test_a_cookie_goes_only_where_it_belongs(source, attribute, to, is_sent):
    assert sent(f"a=1; {attribute}", source=source, to=to) == "a=1" * is_sent


@pytest.mark.parametrize(
    "ending",
    [
        "Max-Age=0",
        "max-age=-1",
        "Expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "expires=Thu, 01-Jan-1970 00:00:01 GMT",
        "Expires=Thu, 01-Jan-70 00:00:01 GMT",
        "Expires=Wed, 31 Dec 1969 23:59:59 GMT",
        "Expires=Thu Jan  1 00:00:00 1970",
        "Expires=Mon, 01 Jan 0001 00:00:00 GMT",
        'Expires="Thursday, 1 January 1970 0:0:0 +0000"',
    ],
)
def test_a_site_can_delete_a_cookie(ending):
    assert sent("a=1", "b=2", f"a=gone; {ending}") == "b=2"


def test_max_age_outranks_expires_and_runs_out():
    header = "a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"
    assert [sent(header, later=59), sent(header, later=61)] == ["a=1", ""]


def test_longer_paths_come_first_and_a_renewed_cookie_keeps_its_place():
    assert sent("a=1", "b=2", "c=3; Path=/d", "a=4", to=f"{HOME}d") == "c=3; a=4; b=2"


def test_a_flood_of_cookies_is_bounded_and_spares_the_session():
    pairs = sent("session=1", f"huge={'x' * 5000}", *(f"n{n}=1" for n in range(1000))).split("; ")
    assert (len(pairs), pairs[0], pairs[-1]) == (180, "session=1", "n999=1")


def test_an_expired_cookie_makes_way_before_a_live_one():
    jar = CookieJar()
    for header in [b"old=1; Max-Age=1", *(b"n%d=1" % n for n in range(179))]:
        jar.store(HOME, header, NOW)
    jar.store(HOME, b"new=1", NOW + 2)
    assert jar.pairs_for(HOME, NOW + 2)[-2:] == [b"n178=1", b"new=1"]


def test_a_jar_comes_back_from_json():
    jar, restored = CookieJar(), CookieJar()
    for header in b"a=caf\xe9", b"b=2; Max-Age=60; Domain=a.test", b"c=3; Secure; Path=/d":
        jar.store("https://a.test/", header, NOW)
    restored.load(json.loads(json.dumps(jar.dump(), allow_nan=False)))
    assert restored.pairs_for("https://a.test/d", NOW) == [b"c=3", b"a=caf\xe9", b"b=2"]
    assert restored.pairs_for("http://a.test/d", NOW + 61) == [b"a=caf\xe9"]
    assert restored.pairs_for("http://b.a.test/", NOW) == [b"b=2"]


@given(
    st.lists(st.sampled_from(["a", "=", ";", "\r\n", "\0", "9" * 400, ";expires=", ";max-age=", "1 Jan "]))
)
def test_any_header_leaves_something_that_can_be_sent(pieces):
    assert not set(sent("".join(pieces))) & set("\r\n\0;")
