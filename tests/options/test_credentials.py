from base64 import b64decode

import pytest

from webcrawler.options.credentials import Credentials, HttpAuth


def credentials(*origins, headers=None, **settings):
    auth = HttpAuth(*(settings.get(f"HTTPAUTH_{name}", "") for name in ("USER", "PASS", "DOMAIN")))
    return Credentials(list(origins), headers or {}, auth)


def password(given, origin):
    header = given.headers_for(f"{origin}/").get("Authorization")
    return header and b64decode(header.split()[1]).decode()


@pytest.mark.parametrize(
    ("start", "trusted", "strangers"),
    [
        (
            "http://a.test",
            "http://www.a.test https://a.test",
            "http://a.test:81 http://b.a.test http://b.test",
        ),
        ("https://www.a.test", "https://a.test", "http://www.a.test https://a.test:80 http://a.test:443"),
        ("https://a.test:81", "https://www.a.test:81", "http://a.test:81 https://a.test"),
    ],
)
def test_headers_go_to_the_start_site_and_never_down_to_http(start, trusted, strangers):
    given = credentials(start, headers={"x-key": "1"})
    assert all(given.headers_for(f"{origin}/") == {"X-Key": b"1"} for origin in trusted.split())
    assert not any(given.headers_for(f"{origin}/") for origin in strangers.split())


def test_each_password_stays_with_its_own_site():
    given = credentials("http://me:p%40ss%C3%A9@a.test", "http://token@b.test", "http://c.test")
    assert [password(given, f"http://{name}.test") for name in "abc"] == ["me:p@ssé", "token:", None]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_password_for_https_stays_off_http_even_where_both_are_starts(order):
    given = credentials(*order(["https://me:pw@a.test", "http://a.test"]), headers={"X-Key": "1"})
    assert [password(given, "https://a.test"), password(given, "http://a.test")] == ["me:pw", None]


@pytest.mark.parametrize(
    ("domain", "expected"), [(None, "me:pw"), ("a.test", "me:pw"), ("a.test:81", "me:pw"), ("b.test", None)]
)
def test_httpauth_goes_to_the_start_sites_in_its_domain(domain, expected):
    given = credentials(
        "http://www.a.test:81", HTTPAUTH_USER="me", HTTPAUTH_PASS="pw", HTTPAUTH_DOMAIN=domain
    )
    assert [password(given, "http://a.test:81"), password(given, "http://b.test")] == [expected, None]


def test_without_any_the_crawl_is_not_signed_in():
    assert not credentials("http://a.test")
