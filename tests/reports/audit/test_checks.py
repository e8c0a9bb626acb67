"""One site with a planted fault for each check, among pages that only look faulty."""

import json
import random
from pathlib import Path

import pytest

from tests.auditing import audit_of
from tests.cli import Cli
from tests.sites import Answer, Server, moved, spelled, text
from webcrawler.reports.audit import CHECKS
from webcrawler.reports.audit.checks import manual_tables

GUARDS = {"Content-Security-Policy": "frame-ancestors 'none'", "X-Content-Type-Options": "nosniff"}
VIEWPORT = '<meta name=viewport content="width=device-width">'


def prose(seed, words=80):
    dice = random.Random(seed)
    return " ".join(spelled(dice.randrange(5000)) for _ in range(words))


def good(name, more="", head="", *, title=None, body=None, without="", **answer):
    """A page with no fault of its own making, but for the markup that `without` names."""
    markup = f"""<!doctype html><html lang=en><title>{title or f"All about {name} tea"}</title>{VIEWPORT}
        <meta name=description content="On {name}">{head}<nav><a href=/>Home</a></nav>
        <main><h1>{name}</h1><p>{body or prose(name)}</p>{more}</main>"""
    return Answer(markup.replace(without, ""), **{"headers": GUARDS} | answer)


def canonical(href):
    return f'<link rel=canonical href="{href}">'


def hreflang(**targets):
    return "".join(
        f'<link rel="alternate" hreflang="{code.replace("_", "-")}" href="{to}"/>'
        for code, to in targets.items()
    )


def json_ld(block):
    return f'<script type="application/ld+json">{block}</script>'


def image(size):
    return Answer(b"x" * size, content_type="image/png")


THING = json.dumps({"@context": "https://schema.org", "@graph": [{"@type": "Thing"}]})
CHINESE = "".join(chr(0x4E00 + n * 37 % 3000) for n in range(200))
PAGES = {
    "/moved": moved("/fine", 301),
    "/members": moved("/login?next=/members"),
    "/login?next=/members": good("login", "<form><input type=password></form>", body="Sign in"),
    "/icon": good("icon", '<a href="/fine"><i class=icon></i></a>'),
    "/fine": good(
        "fine",
        "<a href=/ aria-label=Home></a><a href=/><img src=/small.png alt=Home></a><a href=/ hidden></a>"
        '<a href=/><svg><title>Home</title></svg></a><img src=/small.png alt=""><a href=/photo.png>Photo</a>'
        "<noscript><img src=/small.png></noscript><img src=/small.png width=1 height=1>",
        canonical("/fine") + json_ld(THING) + json_ld(f"/*<![CDATA[*/{THING}/*]]>*/"),
    ),
    "/leeds": good("Leeds", body=f"In Leeds {prose('town', 150)}"),
    "/york": good("York", body=f"In York {prose('town', 150)}"),
    "/half": good("half", body=f"{prose('town', 75)} {prose('half', 75)}"),
    "/zh-1": good("一", body=f"茶{CHINESE}"),
    "/zh-2": good("二", body=f"水{CHINESE}"),
    "/thin": good("thin", body="Coming soon."),
    "/player": good("player", "<video src=/small.png></video>", body="Watch."),
    "/hidden": good("hidden", head="<meta name=robots content=noindex>", title="Hi", body="Thanks."),
    "/undescribed": good("undescribed", without="name=description"),
    "/twin-1": good("twin", title="The first of two", body=prose(1)),
    "/twin-2": good("twin", title="The second of two", body=prose(2)),
    "/short": good("short", title="Tea"),
    "/long": good("long", title="Tea " * 20),
    "/wide": good("wide", title="緑茶の淹れ方"),
    "/headless": good("headless", without="<h1>headless</h1>"),
    "/picture": good("picture", "<img src=/large.png>"),
    "/tongueless": good("tongueless", without=" lang=en"),
    "/desktop": good("desktop", without=VIEWPORT),
    "/c-gone": good("c-gone", head=canonical("/nowhere")),
    "/c-moved": good("c-moved", head=canonical("/moved")),
    "/c-chain": good("c-chain", head=canonical("/c-copy")),
    "/c-copy": good("c-copy", head=canonical("/fine")),
    "/c-hidden": good("c-hidden", head=canonical("/hidden")),
    "/c-two": good("c-two", head=canonical("/c-two"), headers=GUARDS | {"Link": "</fine>; rel=canonical"}),
    "/c-unlinked": good("c-unlinked", head=canonical("/only-canonical")),
    "/en": good("en", head=hreflang(en="/en", zh_Hant_TW="/zh", x_default="/moved")),
    "/zh": good("zh", headers=GUARDS | {"Link": "</en>; rel=alternate; hreflang=en-GB"}),
    "/h-code": good("h-code", head=hreflang(en_UK="/h-code")),
    "/h-gone": good("h-gone", head=hreflang(de="/weg")),
    "/h-one-way": good("h-one-way", head=hreflang(de="/fine")),
    "/m-en": good("m-en"),
    "/m-de": good("m-de"),
    "/m-fr": good("m-fr", head=hreflang(en="/m-en")),
    "/m-code": good("m-code"),
    "/m-gone": good("m-gone"),
    "/m-one-way": good("m-one-way"),
    "/ld-torn": good("ld-torn", head=json_ld('{"@type": ')),
    "/ld-untyped": good("ld-untyped", head=json_ld('{"@context": "https://schema.org", "name": "Tea"}')),
    "/unlisted": good("unlisted"),
    "/unguarded": good("unguarded", headers={"X-Frame-Options": "DENY"}),
    "/slow": good("slow", delay=1.9),
    "/huge": good("huge", f"<!--{'x' * 1_000_000}-->"),
    "/sorry": good("Sorry, this page was not found", body="Try the search."),
    "/about-404": good("404 Not Found", title="404 Not Found - HTTP"),
    "/d1": good("d1", "<a href=/d2>On</a>"),
}
UNLINKED = {
    **{f"/d{n}": good(f"d{n}", f"<a href=/d{min(n + 1, 5)}>On</a>") for n in range(2, 6)},
    "/only-canonical": good("only-canonical"),
    "/small.png": image(10),
    "/large.png": image(600_000),
    "/photo.png": image(600_000),
    "/robots.txt": text("User-agent: *\nDisallow: /secret"),
}
TRANSLATED_IN_THE_SITEMAP = {
    "/m-en": hreflang(en="/m-en", de="/m-de", fr="/m-fr"),
    "/m-de": hreflang(en="/m-en"),
    "/m-code": hreflang(english="/m-code"),
    "/m-gone": hreflang(nl="/zoek"),
    "/m-one-way": hreflang(de="/m-de"),
}
EXPECTED = {
    "broken_link": ["/stale", "/weg"],
    "soft_404": ["/sorry"],
    "link_to_redirect": ["/moved"],
    "empty_link_text": ["/icon"],
    "near_duplicate": ["/leeds", "/york", "/zh-1", "/zh-2"],
    "thin_content": ["/sorry", "/thin"],
    "missing_description": ["/undescribed"],
    "duplicate_description": ["/twin-1", "/twin-2"],
    "title_length": ["/long", "/short"],
    "missing_h1": ["/headless"],
    "missing_alt": ["/picture"],
    "missing_lang": ["/tongueless"],
    "missing_viewport": ["/desktop"],
    "deep_page": ["/d5"],
    "bad_canonical": ["/c-chain", "/c-gone", "/c-hidden", "/c-moved", "/c-two"],
    "bad_hreflang": ["/h-code", "/h-gone", "/h-one-way", "/m-code", "/m-gone", "/m-one-way"],
    "bad_sitemap_entry": ["/c-copy", "/hidden", "/moved", "/secret", "/stale"],
    "not_in_sitemap": ["/unlisted"],
    "bad_structured_data": ["/ld-torn", "/ld-untyped"],
    "insecure_form": ["/login?next=/members"],
    "missing_security_header": ["/"],
    "slow_page": ["/slow"],
    "large_page": ["/huge"],
    "large_image": ["/large.png"],
    "uncompressed": ["/", "/huge"],
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    links = " ".join(f'<a href="{target}">The page {target}</a>' for target in PAGES)
    site = Server({"/": good("home", links), **PAGES, **UNLINKED})
    left_out = {"/unlisted", "/members", "/c-gone", "/c-moved", "/c-chain", "/c-hidden", "/c-unlinked"}
    listed = {"/", *PAGES, "/d2", "/d3", "/d4", "/d5", "/secret", "/stale"} - left_out
    entries = "".join(
        f"<url><loc>{site.url(path)}</loc>{TRANSLATED_IN_THE_SITEMAP.get(path, '')}</url>" for path in listed
    )
    site.routes["/sitemap.xml"] = Answer(f"<urlset>{entries}</urlset>", content_type="application/xml")
    cli = Cli(tmp_path_factory.mktemp("checks"))
    cli.crawl(site.url(), check="assets", render="never")
    site.close()
    return site, audit_of(cli, kinds=CHECKS)


@pytest.mark.parametrize("kind", CHECKS)
def test_each_check_finds_what_was_planted_and_no_more(audited, kind):
    site, audit = audited
    found = [finding.url.removeprefix(site.origin) for finding in audit.by_kind().get(kind, [])]
    assert sorted(found) == EXPECTED.get(kind, [])


def test_everything_was_tested_and_each_finding_says_what_is_wrong(audited):
    site, audit = audited
    said = {
        (each.kind, each.url.removeprefix(site.origin)): each.detail.replace(site.origin, "")
        for each in audit.findings
    }
    assert audit.not_tested == {}
    assert said["bad_canonical", "/c-chain"] == "the canonical URL /c-copy names /fine as canonical"
    assert said["bad_canonical", "/c-gone"] == "the canonical URL /nowhere is broken (answered 404)"
    assert said["bad_hreflang", "/h-one-way"] == "hreflang “de” names /fine, which does not link back"
    assert said["bad_hreflang", "/m-gone"] == (
        "hreflang “nl” in the sitemap names /zoek, which is broken (answered 404)"
    )
    assert said["bad_sitemap_entry", "/secret"] == "the sitemap lists it, but robots.txt forbids it"
    assert said["missing_security_header", "/"] == "no Content-Security-Policy; no X-Content-Type-Options"
    assert audit.by_kind()["missing_security_header"][0].sources == [site.url("/unguarded")]


def test_the_manual_has_the_registrys_tables():
    tables = "\n".join(manual_tables())
    manual = (Path(__file__).parents[3] / "docs/audit.md").read_text()
    assert tables in manual, f"docs/audit.md needs these lines:\n\n{tables}"
