import json
import re

import pytest

from tests.reports.written import SITE, page, write_crawl
from webcrawler.errors import CrawlError
from webcrawler.reports.baseline import baseline, crawl_numbered
from webcrawler.reports.diff import diff
from webcrawler.reports.diff_printing import print_diff
from webcrawler.reports.selection import PageFilter
from webcrawler.store.reader import open_crawl
from webcrawler.store.records import Reason

TARGETS = ["/", "/a", "/b", "/c", "/d"]


def site(footer="Call us on 555 0100 today", **edits):
    def body(target):
        text = edits.get(target[1:], f"Text of {target}")
        return f"<h1>Page {target}</h1><h2>Use</h2><p>{text}</p><pre>a\n{target}</pre><div>{footer}</div>"

    return [page(target, *TARGETS, body=body(target), noindex=target == "/d") for target in TARGETS]


def changed(crawl, *arguments, **wanted):
    return [url.removeprefix(SITE) for url in diff(crawl, *arguments, pages=PageFilter(**wanted)).changed]


def test_the_template_and_noindex_pages_are_no_change_but_are_told_of(tmp_path, capsys):
    write_crawl(tmp_path, site())
    write_crawl(tmp_path, site("Call us on 555 0199 today", a="New \x1b[2J text", d="Edit form"))
    with open_crawl(tmp_path) as crawl:
        assert changed(crawl) == ["/a"]
        assert changed(crawl, all_pages=True) == ["/a", "/d"]
        assert changed(crawl, all_pages=True, ignore=[re.compile("/a")]) == ["/d"]
        found = diff(crawl)
        assert json.loads(b"".join(found.json(with_text=True)))["text"] == [
            {"url": f"{SITE}/a", "lines": ["@ Use", "- Text of /a", "+ New \x1b[2J text"]}
        ]
        print_diff(found, in_full=False)
        brief = capsys.readouterr().out
        print_diff(found, in_full=False, with_text=True)
        shown = capsys.readouterr().out
    assert "3 pages on which only the template differs" in brief
    assert "Left out 1 noindex page" in brief
    assert "    - Text of /a\n    + New \ufffd[2J text\n" in shown
    assert shown.count("+ Call us on 555 0199 today") == 1


@pytest.mark.parametrize("cut", [Reason.LIMIT, Reason.DEPTH, Reason.STOPPED, Reason.DENIED])
def test_a_limited_crawl_in_between_hides_no_edit(tmp_path, cut):
    edited = site(b="new", c="newer")
    write_crawl(tmp_path, site())
    write_crawl(tmp_path, edited[:2], skipped_as=cut)
    write_crawl(tmp_path, edited)
    with open_crawl(tmp_path) as crawl:
        assert changed(crawl) == ["/b", "/c"]
        assert changed(crawl, crawl_numbered(crawl, 2)) == []
        assert changed(crawl_numbered(crawl, 1), crawl) == ["/b", "/c"]


def test_crawls_with_the_same_limit_are_compared_with_each_other(tmp_path):
    write_crawl(tmp_path, site())
    write_crawl(tmp_path, site()[:2], skipped_as=Reason.LIMIT)
    write_crawl(tmp_path, site()[:3:2], skipped_as=Reason.LIMIT)
    with open_crawl(tmp_path) as crawl:
        assert baseline(crawl).id == 2


def test_a_page_that_went_and_came_back_is_added(tmp_path):
    for targets in ["/a"], [], ["/a"]:
        write_crawl(tmp_path, [page("/", *targets), *map(page, targets)])
    with open_crawl(tmp_path) as crawl:
        assert diff(crawl).added == [f"{SITE}/a"]


def test_a_choice_that_cannot_be_compared_is_refused(tmp_path):
    write_crawl(write_crawl(tmp_path, site()), site())
    with open_crawl(tmp_path) as crawl:
        with pytest.raises(CrawlError, match=r"no crawl 7\. It has 1, 2\."):
            crawl_numbered(crawl, 7)
        with pytest.raises(CrawlError, match="Crawl 1 is the first"):
            diff(crawl_numbered(crawl, 1))
        with pytest.raises(CrawlError, match="Both sides"):
            diff(crawl, crawl)
