import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import networkx
import pytest

from tests.reports.written import SITE, page, write_crawl
from webcrawler.errors import CrawlError
from webcrawler.reports.exports import FORMATS, save, sitemap
from webcrawler.store.reader import open_crawl

PROSE = "<p>Oolong is a tea that is withered in the sun, bruised, partly oxidised, and then rolled.</p>" * 5


def exported(folder, name):
    with open_crawl(folder) as crawl:
        return b"".join(FORMATS[name].stream(crawl))


def locations(xml):
    return [loc.text for loc in ElementTree.fromstring(xml).findall(".//{*}loc")]


def markdown_of(folder, body, **fields):
    write_crawl(folder, [page("/docs/page", body=body, **fields)], ["/docs/page"])
    return json.loads(exported(folder, "markdown"))["markdown"]


def test_pages_have_their_standing_and_no_cell_is_a_formula(tmp_path):
    pages = [page("/", "/a", "/a", "/"), page("/a", title="=1+1", description='@a,"b"'), page("/alone")]
    rows = list(csv.DictReader(io.StringIO(exported(write_crawl(tmp_path, pages), "pages").decode())))
    assert [(row["id"], row["url"], row["click_depth"], row["inlinks"]) for row in rows] == [
        ("1", f"{SITE}/", "0", "0"),
        ("2", f"{SITE}/a", "1", "1"),
        ("3", f"{SITE}/alone", "", "0"),
    ]
    assert sum(float(row["pagerank"]) for row in rows) == pytest.approx(1)
    assert (rows[1]["title"], rows[1]["description"], rows[1]["noindex"]) == ("'=1+1", '\'@a,"b"', "false")


def test_networkx_reads_the_graphml_whatever_the_titles_hold(tmp_path):
    pages = [
        page("/", "/?a&b", "/?a&b", "/", "/x.png", title="<&]]>\x01\uffff茶"),
        page("/?a&b", status=None),
    ]
    graph = networkx.parse_graphml(exported(write_crawl(tmp_path, pages), "graphml"))
    assert list(graph.edges) == [("1", "2")]
    assert (graph.nodes["1"]["title"], graph.nodes["1"]["status"]) == ("<&]]>\ufffd\ufffd茶", 200)
    assert graph.nodes["2"] == {
        "url": f"{SITE}/?a&b",
        "click_depth": 1,
        "inlinks": 1,
        "pagerank": pytest.approx(37 / 57),
    }


def test_the_sitemap_lists_only_indexable_pages(tmp_path):
    indexable = [
        page("/", canonical=f"{SITE}/"),
        page("/?a=1&b='", error="needs a browser"),
        page("/paper", content_type="application/pdf"),
    ]
    others = [
        page("/gone", status=404),
        page("/down", status=None),
        page("/refresh", redirect=f"{SITE}/"),
        page("/private", noindex=True),
        page("/copy", canonical=f"{SITE}/"),
        page("/#/route"),
        page("/api", content_type="application/json"),
        page("/empty", status=204, size=0),
        page("/" + "long" * 600),
    ]
    write_crawl(tmp_path, indexable + others)
    assert locations(exported(tmp_path, "sitemap")) == [item.url for item, _ in indexable]


def test_the_sitemaps_urls_are_those_of_rfc_3986(tmp_path):
    write_crawl(tmp_path, [page("/50%-off/%C3%A9?f[0]=a|b&x={^}")])
    assert locations(exported(tmp_path, "sitemap")) == [f"{SITE}/50%25-off/%C3%A9?f%5B0%5D=a%7Cb&x=%7B%5E%7D"]


@pytest.mark.parametrize("live", ["https://live.test", "https://live.test/docs"])
def test_a_previews_sitemap_lists_the_live_sites_urls(tmp_path, live):
    pages = [page(target, canonical=live + target.partition("?")[0]) for target in ("/", "/a", "/b", "/a?x")]
    notes = []
    with open_crawl(write_crawl(tmp_path, [*pages, page("/z")])) as crawl:
        xml = b"".join(FORMATS["sitemap"].stream(crawl, notes.append))
    assert locations(xml) == [live + target for target in ("/", "/a", "/b", "/z")]
    assert live in notes[0]


def test_an_empty_sitemap_says_why(tmp_path):
    notes = []
    with open_crawl(write_crawl(tmp_path, [page("/", noindex=True)])) as crawl:
        FORMATS["sitemap"].stream(crawl, notes.append)
    assert "noindex" in notes[0]


def test_a_sitemap_of_over_50000_urls_is_an_index_and_its_parts(tmp_path):
    write_crawl(tmp_path, [page(f"/docs/{n}") for n in range(50_001)], ["/docs/0"], within="/docs/")
    with open_crawl(tmp_path) as crawl:
        *parts, index = save(crawl, "sitemap", tmp_path / "map.xml")
    assert ElementTree.parse(index).getroot().tag.endswith("}sitemapindex")
    assert locations(index.read_bytes()) == [f"{SITE}/docs/map-1.xml", f"{SITE}/docs/map-2.xml"]
    assert {part.name: len(locations(part.read_bytes())) for part in parts} == {
        "map-1.xml": 50_000,
        "map-2.xml": 1,
    }


def test_a_sitemap_of_too_many_bytes_is_split_too_and_needs_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sitemap, "MOST_BYTES", 400)
    pages = [page("/"), *(page(f"/{n:02}") for n in range(20))]
    with open_crawl(write_crawl(tmp_path, pages)) as crawl:
        *parts, _ = save(crawl, "sitemap", tmp_path / "sitemap.xml")
        with pytest.raises(CrawlError, match=r"-o sitemap\.xml"):
            FORMATS["sitemap"].stream(crawl)
        with pytest.raises(CrawlError, match=r"-o sitemap\.xml"):
            save(crawl, "sitemap", Path("/dev/null"))
    assert max(part.stat().st_size for part in parts) <= 400
    assert [url for part in parts for url in locations(part.read_bytes())] == [item.url for item, _ in pages]


def test_markdown_is_the_marked_main_content_with_absolute_links(tmp_path):
    body = '<div>Menu</div><main><h1>Tea</h1><a href="../a">A</a> <img src=i.png alt=I><p hidden>No</main>'
    assert markdown_of(tmp_path, body) == f"# Tea\n\n[A]({SITE}/a) ![I]({SITE}/docs/i.png)"


def test_markdown_finds_the_main_content_where_none_is_marked(tmp_path):
    text = markdown_of(tmp_path, f"<div><a href=/>Home</a></div><div>{PROSE}</div><div>Imprint</div>")
    assert (text.count("Oolong"), "Home" in text, "Imprint" in text) == (5, False, False)


def test_markdown_keeps_a_page_that_is_mostly_links(tmp_path):
    entries = "".join(f'<li><a href="/{n}">Chapter number {n}</a>' for n in range(40))
    text = markdown_of(
        tmp_path, f"<nav>Menu</nav><div><p>Copyright, the authors, all of them.</p></div><ul>{entries}</ul>"
    )
    assert (text.count("Chapter"), "Menu" in text) == (40, False)


def test_markdown_carries_no_script(tmp_path):
    body = '<table onclick="run()"><tr><td colspan=2>a<tr><td>b<td><a href="javascript:run()">c</a>'
    text = markdown_of(tmp_path, body)
    assert "| b | c |" in text
    assert "run()" not in text


def test_plain_text_is_its_own_markdown(tmp_path):
    assert markdown_of(tmp_path, "# Tea\n\n<b>", content_type="text/plain") == "# Tea\n\n<b>"
