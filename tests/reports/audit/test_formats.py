import csv
import io
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from webcrawler.cli.audit import FORMAT_NAMES
from webcrawler.errors import CrawlError
from webcrawler.reports.audit import Audit, Finding
from webcrawler.reports.audit.baseline import Baseline
from webcrawler.reports.audit.findings import Location
from webcrawler.reports.audit.formats import FORMATS, Report

SITE = "https://tea.example/"
RISKY = "=1+1 | `x` <b>[a](b)</b> {0} 50%\n::error::forged\x00"


def audit(site=SITE):
    findings = [
        Finding("broken_link", f"{site}gone", [site], "answered 404", locations=[Location("a b,c.html", 3)]),
        Finding("broken_link", f"{site}lost", [site, f"{site}a[1]"], "answered 404"),
        Finding("invalid_link", RISKY, [site], "not a valid URL"),
    ]
    return Audit(
        site, ["broken_link", "invalid_link", "orphan", "trap"], (), findings, {}, 0, True, {"orphan": "why"}
    )


def printed(name, found=None):
    return b"".join(FORMATS[name](Report(found or audit(), ["A caveat."], {"broken_link"}))).decode()


def test_the_command_offers_every_format():
    assert ("text", *FORMATS) == FORMAT_NAMES


def test_sarif_has_a_result_for_each_place():
    [run] = json.loads(printed("sarif"))["runs"]
    assert [(each["level"], each["locations"][0]["physicalLocation"]) for each in run["results"]] == [
        ("error", {"artifactLocation": {"uri": "a%20b%2Cc.html"}, "region": {"startLine": 3}}),
        ("error", {"artifactLocation": {"uri": SITE}}),
        ("error", {"artifactLocation": {"uri": f"{SITE}a%5B1%5D"}}),
        ("warning", {"artifactLocation": {"uri": SITE}}),
    ]
    assert "\\[a\\](b)</b> {{0}}" in run["results"][-1]["message"]["text"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == audit().kinds


def test_junit_fails_where_the_exit_code_does():
    root = ElementTree.fromstring(printed("junit"))
    assert [[suite.get(name) for name in ("name", "tests", "failures", "skipped")] for suite in root] == [
        ["broken_link", "2", "2", "0"],
        ["invalid_link", "1", "0", "1"],
        ["orphan", "1", "0", "1"],
        ["trap", "1", "0", "0"],
    ]
    assert root.find(".//failure").text == "a b,c.html:3"


def test_csv_has_a_row_for_each_place_and_no_formula():
    rows = list(csv.DictReader(io.StringIO(printed("csv"))))
    assert [(row["source"], row["line"]) for row in rows[:3]] == [
        ("a b,c.html", "3"),
        (SITE, ""),
        (f"{SITE}a[1]", ""),
    ]
    assert rows[3]["url"].startswith("'=1+1")


def test_markdown_keeps_a_pages_text_in_its_cell():
    html = MarkdownIt().enable("table").render(printed("markdown"))
    assert "<td><code>=1+1 | `x` &lt;b&gt;[a](b)&lt;/b&gt;" in html
    assert (html.count("<td>"), html.count("<a ")) == (9, 0)


def test_github_gets_one_command_a_line():
    first, second, third, *rest = printed("github").splitlines()
    assert (
        first
        == f"::error file=a b%2Cc.html,line=3,title=Broken links (broken_link)::{SITE}gone: answered 404"
    )
    assert second.endswith(f"(on {SITE} and 1 other page)")
    assert "50%25 ::error::forged" in third
    assert rest == ["Found 2 errors, 1 warning.", "A caveat."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_baseline_holds_on_a_preview_host_however_a_shell_saved_it(tmp_path, encoding):
    before = audit()
    del before.findings[1]
    (tmp_path / "known.json").write_text(printed("json", before), encoding)
    now = audit("http://127.0.0.1:8000/")
    Baseline.read(tmp_path / "known.json").mark(now)
    assert [each.is_new for each in now.findings] == [False, True, False]
    assert "Found 1 error, besides 2 findings in the baseline." in printed("markdown", now)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "is empty"),
        ("Audit of", "is not JSON"),
        ("[]", "not an audit"),
        ('{"findings": [{}]}', "not an audit"),
    ],
)
def test_a_file_that_is_no_baseline_is_refused(tmp_path, text, problem):
    (tmp_path / "known.json").write_text(text)
    with pytest.raises(CrawlError, match=problem):
        Baseline.read(tmp_path / "known.json")
