"""Crawls put straight into a store: sites that are large, or that loopback cannot be."""

import sqlite3
from contextlib import closing
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reports.written import SITE, write_crawl
from tests.reports.written import page as bare_page
from tests.sites import spelled
from webcrawler.errors import CrawlError
from webcrawler.reports.audit import CHECKS, audit
from webcrawler.reports.audit.baseline import Baseline
from webcrawler.reports.audit.html import html_report
from webcrawler.reports.audit.priorities import changes
from webcrawler.reports.audit.summary import caveats, verdict
from webcrawler.store.reader import open_crawl
from webcrawler.store.records import Reason


def page(target, *links, body, **fields):
    return bare_page(target, *links, body=body, size=len(body), **fields)


def audit_of(folder, *kinds):
    with open_crawl(folder) as crawl:
        return audit(crawl, kinds=kinds or CHECKS)


def template_site(folder, count, faulty):
    """Each of the first `faulty` pages has the template's faults."""
    targets = ["/", *(f"/{n}" for n in range(1, count))]
    body = "<a href=#main>Skip</a><img src=/logo.png>"
    pages = [
        page(target, *targets, body=body * (n < faulty) + "<p>Tea" + "<img src=/own.png>" * (n == 2))
        for n, target in enumerate(targets)
    ]
    return audit_of(write_crawl(folder, pages), "missing_alt", "broken_anchor")


def test_what_is_wrong_on_nearly_every_page_is_one_finding(tmp_path):
    found = template_site(tmp_path, 20, faulty=18).findings
    assert [(each.kind, each.url, each.site_wide, each.detail) for each in found] == [
        ("broken_anchor", f"{SITE}/", True, "a link into the page itself finds no anchor “main”"),
        ("missing_alt", f"{SITE}/2", False, f"{SITE}/own.png has no alt"),
        ("missing_alt", f"{SITE}/", True, f"{SITE}/logo.png has no alt"),
    ]
    assert found[0].at == ['a[href$="#main"]']
    assert len(found[0].sources) == len(found[2].sources) == 18


@pytest.mark.parametrize("kind", ["missing_alt", "broken_anchor"])
def test_a_baseline_follows_a_fault_between_the_site_and_its_pages(tmp_path, kind):
    sizes = {"everywhere": (20, 20), "grown": (30, 30), "on some": (20, 6)}
    audits = {name: template_site(tmp_path / name, *size).only([kind]) for name, size in sizes.items()}

    def new(before, now):
        Baseline(audits[before].site, audits[before].findings).mark(audits[now])
        return len(audits[now].new_findings)

    assert len(audits["on some"].findings) == 6
    assert (new("everywhere", "grown"), new("everywhere", "on some"), new("on some", "everywhere")) == (
        0,
        0,
        1,
    )


def test_a_baseline_of_the_whole_site_does_not_cover_another_anchor(tmp_path):
    before = template_site(tmp_path / "before", 20, 20)
    home = page("/", body="<a href=#main>Skip</a><a href=#prices>Prices</a>")
    now = audit_of(write_crawl(tmp_path / "now", [home]), "broken_anchor")
    Baseline(before.site, before.findings).mark(now)
    assert [each.url for each in now.new_findings] == [f"{SITE}/#prices"]


@pytest.mark.parametrize(
    ("before", "now", "new"),
    [
        (["a"] * 6, ["b", "", "", "", "", ""], 1),
        (["a", "b", "c", "d", "e"], ["f"] * 5, 1),
        (["ab"] * 5 + ["a"] * 2, ["ab"] * 5 + ["a"], 0),
        (["a"] * 5 + [""] * 5, ["a"] * 5, 0),
        (["a"] * 6, ["a", "ab", "", "", "", ""], 1),
    ],
    ids=["another on one page", "another on all", "a second is site-wide", "now site-wide", "beside the old"],
)
def test_a_baseline_tells_one_fault_from_another_of_its_kind(tmp_path, before, now, new):
    def audited(name, pictures):
        bodies = ["Tea" + "".join(f"<img src=/{each}.png>" for each in its) for its in pictures]
        pages = [page(f"/{number}", body=body) for number, body in enumerate(bodies)]
        return audit_of(write_crawl(tmp_path / name, pages, ["/0"]), "missing_alt")

    known, found = audited("before", before), audited("now", now)
    Baseline(known.site, known.findings).mark(found)
    assert len(found.new_findings) == new


@pytest.mark.parametrize(
    ("markup", "kinds"),
    [
        ('<img :src="cup" :alt="name">', []),
        ('<img src=cup.png title="">', ["missing_alt"]),
        ('<a href=/><sl-icon label="Home"></sl-icon></a>', []),
    ],
)
def test_what_counts_as_a_label(tmp_path, markup, kinds):
    found = audit_of(write_crawl(tmp_path, [page("/", body=markup)]), "missing_alt", "empty_link_text")
    assert [each.kind for each in found.findings] == kinds


def with_checks(folder, answers):
    """A crawl whose home page links to these URLs, each checked with a status or an error's code."""
    home, body = page("/", body="<p>Tea", title="Home")
    home.links = list(answers)
    write_crawl(folder, [(home, body)], check="external")
    with closing(sqlite3.connect(folder / "crawl.db")) as db, db:
        for url, answer in answers.items():
            status, error = (answer, None) if isinstance(answer, int) else (None, answer)
            db.execute(
                """INSERT INTO link_check (crawl_id, url_id, status, error, error_code)
                SELECT (SELECT max(id) FROM crawl), id, ?, ?, ? FROM url WHERE url = ?""",
                (status, error, error, url),
            )
    return folder


DEAD = {"https://a.example/": "dns", "https://b.example/": "connection_refused"}


@pytest.mark.parametrize(
    ("others", "kind"),
    [
        ({}, "unverified"),
        ({"http://127.0.0.2/": 200, "http://localhost:81/": 200}, "unverified"),
        ({"https://c.example/": 200}, "broken_link"),
        ({"https://c.example/": 200} | {f"https://{n}.example/": "dns" for n in range(5)}, "unverified"),
    ],
)
def test_a_host_is_gone_only_where_others_show_that_there_was_a_network(tmp_path, others, kind):
    found = audit_of(with_checks(tmp_path, DEAD | others), "broken_link", "unverified").findings
    assert {each.kind for each in found if each.url in DEAD} == {kind}


def test_a_link_is_fixed_only_where_it_was_tested_or_is_gone(tmp_path):
    links = [f"https://{name}.example/" for name in ("mended", "removed", "shut", "still")]
    with_checks(tmp_path, dict.fromkeys(links, 404))
    with_checks(tmp_path, {links[0]: 200, links[2]: 403, links[3]: 404, "https://new.example/": 404})
    with open_crawl(tmp_path) as crawl:
        changed = changes(crawl, audit(crawl))
    assert [each.url for each in changed.fixed] == links[:2]
    assert [each.url for each in changed.new] == ["https://new.example/", links[2]]


def test_nothing_wrong_is_said_only_of_what_was_tested(tmp_path):
    write_crawl(tmp_path / "whole", [page("/", body="<p>Tea", title="Home")])
    assert verdict(audit_of(tmp_path / "whole", "broken_link")) == "Found nothing wrong."

    write_crawl(
        tmp_path / "part", [page("/", "/missing", body="<p>Tea", title="Home")], skipped_as=Reason.NOFOLLOW
    )
    with open_crawl(tmp_path / "part") as crawl:
        found = audit(crawl, kinds=["broken_link"])
        assert "nothing wrong" not in verdict(found)
        assert "1 linked URL went untested (1 nofollow)." in caveats(crawl, found)


def test_a_crawl_without_headers_and_times_is_not_called_fast_or_safe(tmp_path):
    write_crawl(tmp_path, [page("/", body="<p>Tea" * 1000, title="Home")])
    kinds = {"slow_page", "uncompressed", "missing_security_header", "large_image"}
    found = audit_of(tmp_path, *kinds)
    assert (found.findings, set(found.not_tested)) == ([], kinds)
    assert "nothing wrong" not in verdict(found)


def test_pages_are_near_duplicates_also_where_they_are_most_of_the_site(tmp_path):
    words = [spelled(n) for n in range(300)]
    text = "".join(f"<p>{' '.join(words[n : n + 50])}" for n in range(0, 300, 50))
    towns = [page(f"/{town}", body=f"<main><h1>Tea in {town}</h1>{text}</main>") for town in words[:12]]
    home = page("/", *(f"/{town}" for town in words[:12]), body=f"<main><p>{' '.join(words[::-1])}</main>")
    [finding] = audit_of(write_crawl(tmp_path, [home, *towns]), "near_duplicate").findings
    assert (finding.kind, finding.site_wide, len(finding.sources)) == ("near_duplicate", True, 12)


@pytest.mark.parametrize(
    ("one", "other", "are_copies"),
    [
        ("<p>Green tea<p>in tins", "<p>\n  Green\n  tea\n</p>\n<div>in&nbsp;tins</div>", True),
        ("<p>Green tea", "<p><b>G</b>reen tea<span hidden>sold out</span>", True),
        ("<table><tr><td>1<td>23</table>", "<table><tr><td>12<td>3</table>", False),
        ("<p>A notable tea", "<p>A not able tea", False),
    ],
)
def test_copies_have_the_same_words_however_their_markup_is_laid_out(tmp_path, one, other, are_copies):
    pages = [page("/", "/a", "/b", "/c", body="Home"), page("/a", body=one), page("/b", body=one)]
    found = audit_of(write_crawl(tmp_path, [*pages, page("/c", body=other)]), "duplicate_content")
    assert [each.url.removeprefix(SITE) for each in found.findings] == ["/a", "/b", *["/c"] * are_copies]


PROSE = " ".join(map(spelled, range(200)))
THAI = "".join(Random(1).choices([chr(code) for code in range(0x0E01, 0x0E3A)], k=600))


@pytest.mark.parametrize(
    ("one", "other"),
    [(f"{PROSE} web site", f"{PROSE} website"), (THAI, f"{THAI[:100]}ไทย{THAI[100:]}")],
    ids=["spacing", "an insertion in Thai"],
)
def test_a_small_change_makes_a_near_duplicate(tmp_path, one, other):
    pages = [page("/", "/a", "/b", body="Home"), page("/a", body=one), page("/b", body=other)]
    found = audit_of(write_crawl(tmp_path, pages), "duplicate_content", "near_duplicate")
    assert [each.kind for each in found.findings] == ["near_duplicate"] * 2


@pytest.mark.parametrize("space", ["\xa0", "\u2009", "\u3000", "\u1361"])
def test_any_space_parts_words(tmp_path, space):
    assert not audit_of(
        write_crawl(tmp_path, [page("/", body=PROSE.replace(" ", space))]), "thin_content"
    ).findings


def test_an_empty_page_lacks_its_title_and_anchors(tmp_path):
    pages = [page("/", "/empty", body="<a href=/empty#tea>Tea</a>", title="Home"), page("/empty", body="")]
    found = audit_of(write_crawl(tmp_path, pages), "broken_anchor", "missing_title")
    assert [each.url.removeprefix(SITE) for each in found.findings] == ["/empty#tea", "/empty"]


def test_a_canonical_url_may_be_a_soft_404_and_a_short_manual_page_is_none(tmp_path):
    pages = [
        page("/", "/help", body="<p>Tea", canonical=f"{SITE}/sorry"),
        page("/help", body="<h1>File not found</h1><p>Add it like so:<pre>touch tea</pre>"),
        page("/sorry", body="<h1>Page not found</h1>"),
    ]
    [finding] = audit_of(write_crawl(tmp_path, pages), "soft_404").findings
    assert (finding.url, finding.sources) == (f"{SITE}/sorry", [f"{SITE}/"])


def test_a_space_before_a_fragment_is_part_of_the_address(tmp_path):
    home = page("/", "/a", "/a%20", body="<a href='/a #here'>One</a><a href='/a#there'>Two</a>")
    pages = [home, page("/a", body="<p id=there>Tea"), page("/a%20", body="<p id=there>Milk")]
    [finding] = audit_of(write_crawl(tmp_path, pages), "broken_anchor").findings
    assert finding.url == f"{SITE}/a%20#here"


def test_checks_that_need_no_markup_read_no_page(tmp_path):
    write_crawl(tmp_path, [page("/", body="<p>Tea")])
    with closing(sqlite3.connect(tmp_path / "crawl.db")) as db, db:
        db.execute("UPDATE body SET data = x'00'")
    assert [each.kind for each in audit_of(tmp_path, "missing_title").findings] == ["missing_title"]
    with pytest.raises(CrawlError, match="damaged"):
        audit_of(tmp_path, "missing_h1")


def test_each_page_keeps_its_own_findings_among_pages_of_every_size_and_type(tmp_path):
    """There are enough for workers to read them, in batches and groups."""
    pages, lacking = [], []
    for number in range(400):
        body = "<p>Tea" * (number % 7) ** 5 + f"<p>Cup {number}" + "<img src=cup.png>" * (number % 3 == 0)
        content_type = "text/plain" if number % 5 == 0 else "text/html"
        pages.append(page(f"/{number}", body=body, content_type=content_type))
        lacking += [f"{SITE}/{number}"] * (number % 3 == 0 and content_type == "text/html")
    found = audit_of(write_crawl(tmp_path, pages, ["/0"]), "missing_alt", "missing_title")
    assert [each.url for each in found.findings if each.kind == "missing_alt"] == sorted(lacking)
    assert [len(each.sources) for each in found.findings if each.kind == "missing_title"] == [320]


PIECES = [
    *(
        "<html lang>",
        "<head>",
        "<body>",
        "<main>",
        "<frameset>",
        "<template>",
        "<svg>",
        "<noscript>",
        "<h1>",
        "<pre>",
    ),
    *(
        "<a href>",
        "<a href=#x>",
        "<a href='//['>",
        "<img>",
        "<img src='//['>",
        "<p hidden>",
        "<br>",
        "tea ",
        "茶",
    ),
    *(
        "<link rel=canonical href>",
        "<link rel=alternate hreflang href=x:>",
        "<link rel=alternate hreflang=x-y href=/>",
    ),
    *(
        "<script type=application/ld+json>",
        '[1, {"@context": 1, "@graph": 2}]',
        "</script>",
        "<form action=//[>",
    ),
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12))
def test_a_check_finds_the_same_alone_as_among_the_others(tmp_path_factory, pieces):
    folder = write_crawl(tmp_path_factory.mktemp("any"), [page("/", body="".join(pieces))])
    kinds = "broken_anchor", "missing_alt", "bad_hreflang", "bad_structured_data", "missing_h1"
    assert audit_of(folder).only(kinds).findings == audit_of(folder, *kinds).findings


def test_the_report_lists_a_sitemaps_entries_that_are_no_pages(tmp_path):
    forbidden = [f"/private/{n}" for n in range(6)]
    write_crawl(tmp_path, [page("/", *forbidden, body="Tea")], skipped_as=Reason.ROBOTS)
    with closing(sqlite3.connect(tmp_path / "crawl.db")) as db, db:
        db.execute("INSERT INTO listed (crawl_id, url_id) SELECT crawl_id, url_id FROM frontier")
    with open_crawl(tmp_path) as crawl:
        found = audit(crawl, kinds=["bad_sitemap_entry"])
        assert [finding.site_wide for finding in found.findings] == [True]
        assert b'"/private/5"' in b"".join(html_report(crawl, found))
