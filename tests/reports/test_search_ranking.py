import random
import re
import zlib
from pathlib import Path

import pytest

from tests.reports.written import SITE, page, write_crawl
from webcrawler.reports.search import matcher, search
from webcrawler.reports.selection import PageFilter
from webcrawler.store.reader import open_crawl

FILLER = "other words " * 50
PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
PAGES = [
    page("/a", body="brewing teas teas teas", title="Teas"),
    page("/b", body=f"a tea and some cups {FILLER}"),
    page("/shop/c", body="coffee OR cocoa", title="Cup"),
    page("/de", body="<html lang=de-AT>Die Häuser"),
    page("/mention", body="kettle kettle kettle sieve sieve sieve whisk whisk"),
    page(
        "/heading", body=f"<p>{FILLER}<h2 id='the kettle'>The kettle</h2><p>It boils. {FILLER}<h2>End</h2>bye"
    ),
    page("/term", body=f"<p>{FILLER}<dl><dt id=pot.sieve>sieve(fine)<dd>It strains.</dl>"),
    page(
        "/urn",
        title="Urn in shop - API",
        body="<h1>Struct shop::Urn</h1><p>Large.<h2>Methods of an urn</h2>"
        "<section id=method.fill><a href=/src>source</a><h4>fn fill(self)</h4></section>",
    ),
    page("/linked", body=f"whisk {FILLER}"),
    *(page(f"/from{n}", body=f"<p>See the <a href=/moved#x>whisk</a> {n}. {FILLER * 2}") for n in range(2)),
    page("/moved", status=301, redirect=f"{SITE}/linked"),
    page("/form", body="edit cocoa", noindex=True),
    page("/gone", body="no cocoa", status=404),
    page("/shop/c?ref=x", body="<nav>x</nav>coffee OR cocoa", title="Cup"),
]


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with open_crawl(write_crawl(tmp_path_factory.mktemp("ranking"), PAGES)) as crawl:
        yield crawl


def targets(crawl, query, **options):
    return [hit.url.removeprefix(SITE) for hit in search(crawl, query, **options).hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tea", ["/b", "/a"]),
        ("teas", ["/a", "/b"]),
        ('"teas"', ["/a"]),
        ("haus", ["/de"]),
        ("tea -cup", ["/a"]),
        ('-"cup" tea', ["/b", "/a"]),
        ("tea -title:teas", ["/b"]),
        ("title:cup", ["/shop/c"]),
        ("Title:cups coffee", ["/shop/c"]),
        ("cup url:/shop/", ["/shop/c"]),
        (f"url:{SITE}/de", ["/de"]),
        ("cup -url:shop", ["/b"]),
        ("de", []),
        ("brew OR absent OR nothing", ["/a"]),
        ("cup tea OR absent", ["/b"]),
        ("coffee or absent", []),
        ("OR cocoa", ["/shop/c"]),
        ("pot.sieve", ["/term"]),
    ],
)
def test_word_forms_and_operators(crawl, query, expected):
    assert targets(crawl, query) == expected


@pytest.mark.parametrize(
    ("query", "best"), [("kettle", "/heading"), ("sieve", "/term"), ("whisk", "/linked")]
)
def test_a_heading_a_definition_or_links_outweigh_mentions(crawl, query, best):
    assert targets(crawl, query)[0] == best


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("boil", {"title": "The kettle", "anchor": "the kettle", "url": f"{SITE}/heading#the%20kettle"}),
        ("bye", {"title": "End", "anchor": "the kettle", "url": f"{SITE}/heading#the%20kettle"}),
        ("sieve", {"title": "sieve(fine)", "anchor": "pot.sieve", "url": f"{SITE}/term#pot.sieve"}),
        ("coffee", None),
        ("Urn", {"title": "Struct shop::Urn", "anchor": None, "url": f"{SITE}/urn"}),
        ("Urn::fill", {"title": "fn fill(self)", "anchor": "method.fill", "url": f"{SITE}/urn#method.fill"}),
    ],
)
def test_a_hit_names_its_section(crawl, query, section):
    assert search(crawl, query).hits[0].json()["section"] == section


def test_it_says_what_it_leaves_out_and_can_bring_it_back(crawl):
    found = search(crawl, "cocoa")
    assert (found.total, found.left_out.total()) == (1, 3)
    assert len(targets(crawl, "cocoa", pages=PageFilter(all_pages=True))) == 4
    assert targets(crawl, "cocoa", pages=PageFilter(match=[re.compile("ref=")])) == ["/shop/c?ref=x"]


def test_a_matcher_marks_every_form_and_no_other_word(crawl):
    text = "Our team has Teas, and te\u0301a."
    assert [text[start:end] for start, end in matcher(crawl, "tea -team")(text)] == ["Teas", "te\u0301a"]


def test_a_word_of_the_template_finds_only_the_page_that_is_about_it(tmp_path):
    menu = "<div><a href=/>Home</a> <a href=/0>Pricing</a> <a href=/1>Help</a></div>"
    pages = [page(f"/{n}", body=f"{menu}<p>{'Pricing' if n == 0 else f'Page {n}'}</p>") for n in range(9)]
    with open_crawl(write_crawl(tmp_path, pages)) as crawl:
        assert targets(crawl, "pricing") == ["/0"]


@pytest.mark.skipif(not PYTHON_MANUAL.is_dir(), reason="needs Debian's python3.11-doc")
def test_the_page_that_defines_a_name_of_the_python_manual_is_in_the_top_three(tmp_path):
    inventory = zlib.decompress((PYTHON_MANUAL / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    names = re.findall(r"^(.+?) \S+:\S+ -?\d+ ([^#\s]+)", inventory, re.MULTILINE)
    pages = []
    for path in PYTHON_MANUAL.rglob("*.html"):
        body = path.read_text()
        title = re.search("<title>(.*?)</title>", body)[1].replace("&#8212;", "—")
        pages.append(page(f"/{path.relative_to(PYTHON_MANUAL)}", body=body, title=title))
    with open_crawl(write_crawl(tmp_path, pages, ["/index.html"])) as crawl:
        sample = random.Random(0).sample(names, 150)
        assert sum(f"/{path}" in targets(crawl, name, limit=3) for name, path in sample) >= 0.9 * len(sample)
        for name in "sorted", "print":
            assert search(crawl, name).hits[0].section_url == f"{SITE}/library/functions.html#{name}"
