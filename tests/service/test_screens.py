import csv
import json
from urllib.parse import parse_qsl

import pytest
from parsel import Selector

from tests.cli import Cli
from tests.service.client import Client
from tests.sites import Answer, Server, html
from webcrawler.reports.exports import FORMATS
from webcrawler.store.reader import open_crawl

MARKUP = "<img src=x onerror=boo>"
ESCAPED = MARKUP.replace("<", "&lt;")
MANY = [f"/p{n}" for n in range(120)]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A service with two crawls, in the folder `shop`, of a site whose words are markup."""
    cli = Cli(tmp_path_factory.mktemp("screens"))
    page = html("/", text=f"tea {ESCAPED}", head=f"<title>{ESCAPED}</title>")
    site = Server({"/": html(*MANY, "/old", text="tea"), "/gone": Answer(status=404), ...: page})
    options = {"output": "crawls/shop", "keywords": f"tea,{MARKUP},absent", "TRAPS_ENABLED": False}
    cli.crawl(site.url(), **options)
    site.routes["/"] = html(*MANY, "/gone", "http://[&lt;img src=x", text="tea and tea")
    cli.crawl(site.url(), **options)
    site.close()
    service = Client(cli)
    yield service
    service.process.kill()


def screen(service, name, **query):
    reply = service.get(f"/ui/{name}", crawl="shop", **query)
    assert reply.status == 200, reply.text
    return Selector(reply.text)


def texts(page, selector):
    return [each.xpath("normalize-space()").get() for each in page.css(selector)]


def test_every_link_of_the_interface_opens_and_keeps_the_sites_text_as_text(stored):
    def kind_of(target):
        """Links that differ only in the page that they name open the same screen."""
        path, _, query = target.partition("?")
        names = {
            "url",
            "link",
            "under",
            "content",
            "element",
            "before",
            "after",
            "at",
            "hit",
            "crawl",
            "since",
            "down",
        }
        return path, *sorted(pair[0] if pair[0] in names else "=".join(pair) for pair in parse_qsl(query))

    waiting, seen = (
        ["/ui", "/ui/search?crawl=shop&q=onerror", "/ui/fields?crawl=shop&select=t:+p&url=/p1"],
        set(),
    )
    while waiting:
        reply = stored.get(target := waiting.pop())
        assert reply.status == 200, target
        if reply.headers.get_content_type() == "text/html":
            assert "<img src=x" not in reply.text, target
            links = Selector(reply.text).css("[href^='/ui']::attr(href), iframe::attr(src)").getall()
            found = {kind_of(link := each.partition("#")[0]): link for each in links}
            waiting += (found[kind] for kind in sorted(found.keys() - seen))
            seen |= found.keys()
    screens = "overview pages page hits frame search audit changes tree graph fields downloads settings"
    assert {kind[0] for kind in seen} >= {f"/ui/{name}" for name in screens.split()}


def test_next_and_previous_step_through_hits_and_on_to_other_pages(stored):
    def follow(page, step):
        return Selector(stored.get(page.css(f"#{step}::attr(href)").get()).text)

    pages = [screen(stored, "hits", keyword="tea")]
    for step in "next", "next", "previous":
        pages.append(follow(pages[-1], step))
    assert [texts(page, "#pages, #stepper > span") for page in pages] == [
        ["Hit 1 of 2", "Page 1 of 121"],
        ["Hit 2 of 2", "Page 1 of 121"],
        ["Hit 1 of 1", "Page 2 of 121"],
        ["Hit 2 of 2", "Page 1 of 121"],
    ]
    assert not pages[0].css("#previous")
    assert not screen(stored, "hits", keyword="tea", at=999).css("#next")


def test_search_pages_its_results_and_marks_the_words(stored):
    page = screen(stored, "search", q="onerror", at=100, every=True)
    assert texts(page, ".pager span") == ["101–120 of 120"]
    assert set(texts(page, ".results > li > a")) == {MARKUP}
    assert set(texts(page, "mark")) == {"onerror"}
    assert texts(screen(stored, "search", q='"<b> zzz ('), ".empty h2") == ['No page has “"<b> zzz (”']
    assert stored.get("/ui/search", crawl="shop", q="tea", at=10**30).status == 400


def test_the_audit_and_the_changes_list_what_the_commands_find(stored):
    assert texts(screen(stored, "audit", kind="broken_link"), ".report .url") == ["/gone", "/"]
    assert texts(screen(stored, "changes", kind="added"), ".report .url") == ["/gone"]
    assert texts(screen(stored, "changes", kind="removed"), ".report .url") == ["/old"]


def test_the_tree_gives_a_long_branch_in_parts(stored):
    page = screen(stored, "tree")
    assert texts(page, ".tree .url") == ["/", *MANY[:100]]
    rest = Selector(stored.get(page.css("[data-unfold]::attr(href)").get()).text)
    assert texts(rest, ".tree .url") == [*MANY[100:], "/gone"]
    assert stored.get("/ui/tree", crawl="shop", under=999).status == 404


def test_downloads_are_the_exports(stored):
    with open_crawl(stored.process.folder / "crawls/shop") as crawl:
        offered = [name for name, each in FORMATS.items() if each.suits(crawl)]
    assert screen(stored, "downloads").css("[href^='/ui/download?']").re(r'format=([\w-]+)"') == offered
    result = stored.get("/ui/download", crawl="shop", format="result")
    assert result.text == (stored.process.folder / "crawls/shop/result.json").read_text()
    assert result.headers.get_filename() == "result.json"
    pages = stored.get("/ui/download", crawl="shop", format="pages").text
    assert pages.startswith("\ufeffid,")  # by which Excel knows it for UTF-8
    assert len(list(csv.DictReader(pages.splitlines()))) == json.loads(result.text)["count"]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("site", ["/docs/a", "/docs/index.html", "/shop"]),
        ("section", ["/docs/a", "/docs/index.html", "/docs/sitemap.xml"]),
    ],
)
def test_the_form_keeps_to_the_site_or_its_section(service, serve, scope, expected):
    other = serve({}, "127.0.0.2")
    site = serve({...: html("/docs/a", "/shop", other.url())})
    assert service.submit("/ui/start", url=site.url("/docs/index.html"), scope=scope).status == 303
    assert service.settle()["searchOnlyHostnames"] == [f"127.0.0.1:{site.port}"]
    assert (sorted(site.requested), other.log) == (expected, [])


def test_a_refused_form_says_why_and_keeps_what_was_typed(service):
    reply = service.submit("/ui/start", url="ftp://a.test", keywords=MARKUP)
    page = Selector(reply.text)
    assert (reply.status, texts(page, "[role=alert]")[0][:17]) == (400, "Bad site address:")
    assert page.css("#url::attr(value), #keywords::attr(value)").getall() == ["ftp://a.test", MARKUP]


def test_a_crawl_that_read_a_file_is_not_run_again_from_the_interface(cli, service, serve):
    site = serve({"/": html()})
    (cli.folder / "list.txt").write_text(site.url())
    cli.crawl(site.url(), urls="list.txt", output="crawls/shop")
    assert not screen(service, "overview").css("form")
    assert service.submit("/ui/repeat?crawl=shop").status == 400
