import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.robots import MAX_CRAWL_DELAY, MAX_ROBOTS_BYTES, RobotsRules, product_token

SITE = "https://shop.test"


def read(body, user_agent="webcrawler/1.0"):
    return RobotsRules(body.encode() if isinstance(body, str) else body, user_agent, f"{SITE}/robots.txt")


def forbidden(body, *targets):
    rules = read(body)
    return [target for target in targets if not rules.allows(SITE + target)]


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("/cart", ["/cart", "/cart/1", "/cartoon", "/cart?x"], ["/Cart", "/car", "/a/cart"]),
        ("/cart/", ["/cart/", "/cart/1"], ["/cart"]),
        ("/$", ["/", "/#top"], ["/a", "/?"]),
        ("*", ["/", "/a"], []),
        ("*.pdf$", ["/a.pdf", "/a.pdf.pdf", "/?f=a.pdf"], ["/a.pdf?v=1", "/a.pdfs", "/apdf"]),
        ("/a*a$", ["/aa", "/aba"], ["/a", "/aab"]),
        ("/a**b*$", ["/ab", "/a/b/c"], ["/a"]),
        ("/*/edit", ["/a/edit", "//edit"], ["/edit"]),
        ("/*?", ["/a?", "/?b"], ["/a", "/a%3Fb"]),
        ("/a$b", ["/a$b", "/a%24b"], ["/a"]),
        ("/a$", ["/a"], ["/a$", "/a$b"]),
        ("/a%24", ["/a$", "/a%24x"], ["/a"]),
        ("/a%2Ab", ["/a*b", "/a%2ab"], ["/axb"]),
        ("/(a|b).+", ["/(a|b).+"], ["/a.x"]),
        ("/~ann", ["/%7Eann", "/%7e%61nn"], []),
        ("/%7eann", ["/~ann"], []),
        ("/a%2fb", ["/a%2Fb", "/a%2fb"], ["/a/b", "/a%252Fb"]),
        ("/a/b", ["/a/b"], ["/a%2Fb"]),
        ("/Talk:", ["/Talk:A", "/Talk%3AA"], []),
        ("/go?to=https://", ["/go?to=https://a", "/go?to=https%3A%2F%2Fa"], []),
        ("/go?to=%2fa", ["/go?to=/a", "/go?to=%2Fa"], []),
        ("/*%2F", ["/a%2Fb", "/?to=%2F"], ["/a/b"]),
        ("/café", ["/caf%C3%A9", "/caf%c3%a9"], ["/caf%E9", "/cafe"]),
        ("/voilà", ["/voil%C3%A0"], ["/voil%C3%A1"]),
        ("/caf%E9", ["/caf%e9"], ["/caf%E8"]),
        ("/two words", ["/two%20words"], ["/two"]),
        ("/100%", ["/100%"], ["/100"]),
        ("/a#b", ["/a"], []),
        ("", [], ["/"]),
        ("cart", [], ["/cart"]),
        ("/", ["/", "/robots.txt.bak", "/a/robots.txt"], ["/robots.txt"]),
    ],
)
def test_what_a_pattern_matches(pattern, matched, unmatched):
    assert forbidden(f"User-agent: *\nDisallow: {pattern}", *matched, *unmatched) == matched


@pytest.mark.parametrize(
    ("allow", "disallow", "target", "allowed"),
    [
        ("/a/b", "/a", "/a/b/c", True),
        ("/a", "/a/b", "/a/b/c", False),
        ("/a", "/a", "/a", True),
        ("/a", "/%61", "/a", True),
        ("/page", "/*.html", "/page.html", False),
        ("/$", "/", "/", True),
        ("/$", "/", "/a", False),
        ("/index.html", "/", "/", False),
        ("", "/", "/", False),
    ],
)
def test_the_longest_rule_wins_in_either_order_and_allow_wins_a_tie(allow, disallow, target, allowed):
    lines = [f"Allow: {allow}", f"Disallow: {disallow}"]
    for order in (lines, lines[::-1]):
        assert read("\n".join(["User-agent: *", *order])).allows(SITE + target) == allowed


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("User-agent: *|Disallow: /a|User-agent: WebCrawler|Disallow: /b", ["/b"]),
        ("User-agent: *|Disallow: /a|User-agent: webcrawler/7.1|Disallow: /b", ["/b"]),
        ("User-agent: *|Disallow: /a|User-agent: webcrawler", []),
        ("User-agent: webcrawler|Disallow:|User-agent: *|Disallow: /", []),
        ("User-agent: web|User-agent: crawler|User-agent: webcrawler-news|Disallow: /", []),
        ("User-agent: webcrawler2|User-agent: *bot|User-agent:|Disallow: /", []),
        (
            "User-agent: webcrawler|Disallow: /a|User-agent: x|Allow: /|User-agent: webcrawler|Disallow: /b",
            ["/a", "/b"],
        ),
        ("User-agent: *|Disallow: /a|User-agent: x|User-agent: *|Disallow: /b", ["/a", "/b"]),
        ("User-agent: webcrawler||# note|User-agent: x||Disallow: /a", ["/a"]),
        ("User-agent: webcrawler|Crawl-delay: 1|Sitemap: /s|Other: 1|User-agent: x|Disallow: /a", ["/a"]),
        ("User-agent: webcrawler|Disallow: /a|Crawl-delay: 1|User-agent: x|Disallow: /b", ["/a"]),
        ("Disallow: /a|User-agent: *|Disallow: /b", ["/b"]),
        ("Disallow: /", []),
    ],
)
def test_which_groups_bind_us(lines, expected):
    assert forbidden(lines.replace("|", "\n"), "/a", "/b") == expected


@pytest.mark.parametrize(
    "body",
    [
        "USER-AGENT:*\rDISALLOW:/a\r",
        " \tuser-agent \t: \t* # all\r\n\tdisallow : /a\t# one",
        "User agent *\nDissallow /a",
        "<pre>\nUser-agent: *\n\0 nonsense\nDisallowed: /b\nDisallow: /a\n</pre>",
        "User-agent: *\n# not a line end:\u2028Disallow: /b\x0cDisallow: /b\nDisallow: /a",
        b"# caf\xe9\nUser-agent: *\nDisallow: /a",
        b"\xef\xbbUser-agent: *\nDisallow: /a",
        "User-agent: *\nDisallow: /a".encode("utf-8-sig"),
        "User-agent: *\nDisallow: /a".encode("utf-16"),
    ],
)
def test_sloppy_files_are_read(body):
    assert forbidden(body, "/a", "/b") == ["/a"]


@pytest.mark.parametrize(
    ("header", "token"),
    [
        ("webcrawler/1.0", "webcrawler"),
        ("Foo_Bot-News", "foo_bot-news"),
        ("MJ12bot/1.4 (+https://example.test/otherbot) aiohttp/3", "mj12bot"),
        ("Mozilla/5.0 (compatible; FooBot/2.1; +http://example.test/bot)", "foobot"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; FooBot/2.1) Chrome/120.0", "foobot"),
        ("Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/130.0 FooBot/1", "foobot"),
        ("Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/130.0", "*"),
        ("", "*"),
    ],
)
def test_the_product_token_of_a_user_agent(header, token):
    assert product_token(header) == token
    assert not read(f"User-agent: {token}\nDisallow: /", header).allows(f"{SITE}/")


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("2", 2), ("0.5", 0.5), (".5", 0.5), ("10s", 10), ("0", 0), ("9" * 400, MAX_CRAWL_DELAY)]
    + [(nonsense, None) for nonsense in ("", "nan", "inf", "-1", "soon")],
)
def test_crawl_delay_values(value, seconds):
    assert read(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == seconds


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ("User-agent: *|Crawl-delay: 9|Disallow:|User-agent: webcrawler|Disallow: /a", None),
        ("User-agent: *|Crawl-delay: 1|User-agent: slowbot|Crawl-delay: 9", 1),
        ("User-agent: webcrawler|User-agent: x|Disallow: /a|Crawl-delay: 3", 3),
        ("User-agent: *|Crawl-delay: 3|User-agent: *|Crawl-delay: 2", 3),
        ("Crawl-delay: 9|User-agent: *|Disallow: /a", None),
    ],
)
def test_crawl_delay_is_for_the_agents_named_above_it(lines, seconds):
    assert read(lines.replace("|", "\n")).crawl_delay == seconds


def test_sitemaps_are_absolute_distinct_and_belong_to_no_group():
    body = "Sitemap: /a.xml\nUser-agent: x\nsitemap:https://cdn.test/b.xml # b\nSitemap: a.xml\n"
    body += "Sitemap:\nSitemap: file:///c.xml\nSitemap: http://[oops"
    assert read(body).sitemaps == [f"{SITE}/a.xml", "https://cdn.test/b.xml"]


def test_500_kib_are_read_and_a_rule_that_the_limit_cuts_is_dropped():
    end = "\nDisallow: /a\nDisallow: /"
    body = "User-agent: *\n".ljust(MAX_ROBOTS_BYTES - len(end), "#") + end + "b\nDisallow: /c"
    assert MAX_ROBOTS_BYTES >= 500 * 1024
    assert forbidden(body, "/", "/a", "/c") == ["/a"]


def test_many_wildcards_do_not_blow_up():
    long = "/" + "a" * 7000
    assert forbidden(f"User-agent: *\nDisallow: /{'*a' * 500}*b*a$", long, f"{long}ba") == [f"{long}ba"]


@given(
    st.lists(st.tuples(st.booleans(), st.from_regex(r"/[ab*]{0,5}\$?", fullmatch=True)), max_size=5),
    st.text("ab/", max_size=6),
)
def test_matching_agrees_with_regular_expressions(rules, path):
    lines = [f"{'Allow' if allow else 'Disallow'}: {pattern}" for allow, pattern in rules]
    matched = [
        (len(pattern), allow) for allow, pattern in rules if re.match(pattern.replace("*", ".*"), f"/{path}")
    ]
    assert (
        read("\n".join(["User-agent: *", *lines])).allows(f"{SITE}/{path}")
        == max(matched, default=(0, True))[1]
    )


WORDS = [b"User-agent:", b"Allow:", b"Disallow:", b"Crawl-delay:", b"Sitemap:", b"*", b"/", b"%", b"$", b"\n"]


@given(st.lists(st.sampled_from(WORDS) | st.binary(max_size=4)).map(b"".join), st.text())
def test_any_file_gives_sane_rules(body, user_agent):
    rules = read(body, user_agent)
    assert rules.allows(f"{SITE}/robots.txt")
    assert 0 <= (rules.crawl_delay or 0) <= MAX_CRAWL_DELAY
    assert all(url.startswith("http") for url in rules.sitemaps)
