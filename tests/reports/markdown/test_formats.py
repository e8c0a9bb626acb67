import json
import re
from urllib.parse import unquote

import pytest

from tests.reports.written import SITE, page, write_crawl
from webcrawler.reports.exports import FORMATS, save
from webcrawler.store.reader import open_crawl
from webcrawler.store.records import Reason


def exported(folder, name, notes=None, **options):
    with open_crawl(folder) as crawl:
        return b"".join(
            FORMATS[name].stream(crawl, ([] if notes is None else notes).append, **options)
        ).decode()


def lines(folder, name, **options):
    return [json.loads(line.replace(SITE, "")) for line in exported(folder, name, **options).splitlines()]


def files(folder, **options):
    with open_crawl(folder) as crawl:
        save(crawl, "markdown", f"{folder}/md/", **options)
    found = (folder / "md").rglob("[!.]*.*")
    return {str(path.relative_to(folder / "md")): path.read_text() for path in found if path.is_file()}


def site(**bodies):
    """A home page that links to a page for each name. A number stands for a status with no page."""
    pages = [
        page(f"/{name}", body=f"<main>{body}</main>")
        if isinstance(body, str)
        else page(f"/{name}", status=body)
        for name, body in bodies.items()
    ]
    return [page("/", *(f"/{name}" for name in bodies), body="Home"), *pages]


def test_a_folder_has_front_matter_and_links_between_its_files(tmp_path):
    hrefs = [
        "/docs/a.html#use",
        "/old",
        "/copy",
        "/docs/a.html?utm_source=x",
        "/my page?x=1",
        "/gone",
        "/A",
        "/a",
    ]
    home = "".join(f'<p><a href="{href}">L</a>' for href in hrefs) + f"<pre>[L]({SITE}/a)</pre>"
    pages = [
        page("/", "/docs/a.html", body=f"<main>{home}</main>", title='Tea: "all"\x85\n---', description="D"),
        page("/docs/a.html", body="<main><a href=/>Up</a></main>"),
        page("/copy", body="<p>Menu</p><main><a href=/>Up</a></main>"),
        page("/old", status=301, redirect=f"{SITE}/docs/a.html"),
        page("/gone", status=404, body="Not here"),
        *(page(target, body=target) for target in ("/my%20page?x=1", "/A", "/a", "/../../up")),
    ]
    found = files(write_crawl(tmp_path, pages))
    head = f'---\nurl: "{SITE}/"\ntitle: "Tea: \\"all\\"\\u0085\\n---"\ndescription: "D"\n---\n\n'
    assert found["index.md"].startswith(head)
    *targets, in_code = re.findall(r"\[L\]\((.*)\)", found["index.md"])
    assert targets[:4] == ["docs/a.md#use", "docs/a.md", "docs/a.md", "docs/a.md"]
    assert (targets[5], in_code) == (f"{SITE}/gone", f"{SITE}/a")
    assert [found[unquote(targets[n])].split()[-1] for n in (4, 6, 7)] == ["/my%20page?x=1", "/A", "/a"]
    assert found["docs/a.md"].endswith("[Up](../index.md)\n")
    assert len({name.lower() for name in found}) == len(found) == 6


def test_changes_come_with_removals_but_what_failed_is_not_removed(tmp_path):
    write_crawl(tmp_path, site(same="s", edited="old", restyled="r", dropped="d", gone="g", failing="f"))
    assert len(lines(tmp_path, "markdown", changed=True)) == 7
    files(tmp_path)
    write_crawl(tmp_path, site(same="s", edited="new", restyled="<p>r", added="a", gone=404, failing=503))
    assert lines(tmp_path, "markdown", changed=True) == [
        {"url": "/edited", "title": None, "markdown": "new"},
        {"url": "/added", "title": None, "markdown": "a"},
        {"url": "/dropped", "removed": True},
        {"url": "/gone", "removed": True},
    ]
    (tmp_path / "md/same.md").write_text("untouched")
    found = files(tmp_path, changed=True)
    assert sorted(found) == [
        "added.md",
        "edited.md",
        "failing.md",
        "index.md",
        "removed.txt",
        "restyled.md",
        "same.md",
    ]
    assert (found["same.md"], found["removed.txt"]) == ("untouched", f"{SITE}/dropped\n{SITE}/gone\n")


@pytest.mark.parametrize(("follow", "kept"), [(True, []), (False, ["/0"])])
def test_a_noindex_start_url_stays_only_where_no_link_is_followed(tmp_path, follow, kept):
    pages = [page(f"/{n}", body=str(n), noindex=n < 2) for n in range(5)]
    write_crawl(tmp_path, pages, starts=["/0", "/2"], follow=follow)
    assert sorted(line["url"] for line in lines(tmp_path, "markdown")) == [*kept, "/2", "/3", "/4"]


def test_a_limited_crawl_removes_nothing(tmp_path):
    write_crawl(tmp_path, site(a="a", b="b"))
    write_crawl(tmp_path, site(a="a", b="b")[:2], skipped_as=Reason.LIMIT)
    assert lines(tmp_path, "chunks", changed=True) == []


def test_a_chunk_keeps_its_id_while_others_change_around_it(tmp_path):
    same = "<h2 id='b c'>B</h2>b<h2>B</h2>b"
    write_crawl(tmp_path, site(a=f"<h2 id=a>A</h2>old{same}"))
    _, old, first, second = lines(tmp_path, "chunks")
    assert first | {"id": 0} == {
        "id": 0,
        "url": "/a#b%20c",
        "title": None,
        "headings": ["B"],
        "text": "## B\n\nb",
    }
    assert first["id"] != second["id"]
    write_crawl(tmp_path, site(a=f"Intro<h2 id=a>A</h2>new{same}"))
    assert lines(tmp_path, "chunks")[-2:] == [first, second]
    *changed, removed = lines(tmp_path, "chunks", changed=True)
    assert [chunk["text"] for chunk in changed] == ["Intro", "## A\n\nnew"]
    assert removed == {"id": old["id"], "url": "/a#a", "removed": True}


@pytest.fixture
def manual(tmp_path):
    opening = "Steep the leaves for three minutes, and no longer."
    pages = [
        page(
            "/",
            "/docs/a",
            "/docs/b(",
            body="<h1>Welcome</h1>Hello",
            title="Home | Teas",
            description="All on tea",
        ),
        page("/docs/a", body=f"<p>{opening}</p>", title="[A](x) | Teas"),
        page("/docs/b(", body="b", title="B | Teas", description="<b>\n# Bold"),
        page("/docs/draft", body="draft", noindex=True),
    ]
    return write_crawl(tmp_path, pages)


def test_llms_txt_lists_the_pages_by_folder(manual):
    notes = []
    assert exported(manual, "llms", notes).replace(SITE, "") == (
        "# Teas\n\n> All on tea\n\n## Pages\n\n- [Home | Teas](/): All on tea\n\n## docs\n\n"
        "- [\\[A\\](x) | Teas](/docs/a): Steep the leaves for three minutes, and no longer.\n"
        "- [B | Teas](/docs/b%28): \\<b> # Bold\n"
    )
    assert notes == ["Left out 1 noindex page; --all-pages brings it back."]


def test_llms_full_has_each_page_under_its_heading(manual):
    assert exported(manual, "llms-full", ignore=[re.compile("/a$")]).replace(SITE, "") == (
        "# Teas\n\n> All on tea\n\n---\n\n# Welcome\n\nSource: /\n\nHello\n"
        "\n---\n\n# B | Teas\n\nSource: /docs/b(\n\nb\n"
    )
