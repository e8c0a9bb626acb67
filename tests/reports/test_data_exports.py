import csv
import io
import json

import pytest

from tests.reports.written import SITE, page, write_crawl
from webcrawler.errors import CrawlError
from webcrawler.reports.exports import FORMATS, save
from webcrawler.store.reader import open_crawl


def exported(folder, name, pages):
    with open_crawl(write_crawl(folder, pages)) as crawl:
        return b"".join(FORMATS[name].stream(crawl)).decode()


def table(folder, *data):
    pages = [page(f"/{number}", data=each) for number, each in enumerate(data)]
    rows = csv.reader(io.StringIO(exported(folder, "data", [page("/"), *pages])))
    return [[cell.removeprefix(SITE) for cell in row] for row in rows]


def test_a_topic_is_a_column(tmp_path):
    data = (
        {"name": ["Cup"], "tags": []},
        {"name": [], "tags": []},
        {"name": ["=Pot"], "tags": ["a", ["b", 2]]},
    )
    assert table(tmp_path, *data) == [
        ["url", "name", "tags"],
        ["/0", "Cup", ""],
        ["/2", "'=Pot", "a | b | 2"],
    ]


def test_a_pushed_object_is_a_row_with_the_pages_other_values(tmp_path):
    shelf = {"shelf": ["Pots"], "product": [{"name": "Pot", "offer": {"price": -1.5}}, {"name": "Cup"}]}
    assert table(tmp_path, shelf, {"product": [[{"name": "Tin", "new": True}]]}, {"shelf": ["Bare"]}) == [
        ["url", "shelf", "name", "offer.price", "new"],
        ["/0", "Pots", "Pot", "-1.5", ""],
        ["/0", "Pots", "Cup", "", ""],
        ["/1", "", "Tin", "", "true"],
        ["/2", "Bare", "", "", ""],
    ]


def test_no_value_is_lost_where_names_clash(tmp_path):
    data = {"name": ["Shop"], "product": [{"name": "Pot", "url": "/pot"}], "review": [{"topic": "Lids"}]}
    assert table(tmp_path, data) == [
        ["page_url", "item_topic", "name", "item_name", "url", "topic"],
        ["/0", "product", "Shop", "Pot", "/pot", ""],
        ["/0", "review", "Shop", "", "", "Lids"],
    ]


def test_the_files_name_can_ask_for_json_lines(tmp_path):
    with open_crawl(write_crawl(tmp_path / "out", [page("/", data={"name": [" Cup"]})])) as crawl:
        save(crawl, "data", tmp_path / "data.jsonl")
    assert json.loads((tmp_path / "data.jsonl").read_text()) == {"url": f"{SITE}/", "name": [" Cup"]}


def test_a_crawl_that_extracted_nothing_points_to_extract(tmp_path):
    with pytest.raises(CrawlError, match=r"webcrawler extract .* --select"):
        exported(tmp_path, "data", [page("/")])


def structured(folder, body):
    pages = [page("/", "/plain", body=body), page("/plain", body="<p>Nothing")]
    [line] = exported(folder, "structured", pages).splitlines()
    return json.loads(line)


def test_structured_data_of_all_three_kinds(tmp_path):
    body = """<base href="/shop/"><meta property="og:title" content="Tea &amp; cups">
        <meta property="og:image" content="a.jpg"><meta property="OG:image" content="b.jpg">
        <meta name="twitter:card" content="summary"><meta name="description" content="No">
        <script type="application/ld+json">[{"@type": "Product"}, {"@type": "Offer"}]</script>
        <div itemscope itemtype="https://schema.org/Product"><a itemprop="url" href="pot">Pot</a>
        <p itemprop="offers" itemscope><meta itemprop="price" content="9"></p></div>"""
    assert structured(tmp_path, body) == {
        "url": f"{SITE}/",
        "json_ld": [{"@type": "Product"}, {"@type": "Offer"}],
        "microdata": [
            {
                "type": ["https://schema.org/Product"],
                "properties": {"url": [f"{SITE}/shop/pot"], "offers": [{"properties": {"price": ["9"]}}]},
            }
        ],
        "opengraph": {
            "og:title": ["Tea & cups"],
            "og:image": ["a.jpg", "b.jpg"],
            "twitter:card": ["summary"],
        },
        "errors": [],
    }


@pytest.mark.parametrize(
    "script",
    [
        '{"name": "a\nb"};',
        '<!-- {"name": "a b"} -->',
        '//<![CDATA[\n{"name": "a b"}\n//]]>',
        '/*<![CDATA[*/{"name": "a b"}/*]]>*/',
    ],
)
def test_json_ld_as_templates_write_it(tmp_path, script):
    found = structured(tmp_path, f'<script type="Application/LD+JSON; charset=utf-8">{script}</script>')
    assert (found["json_ld"], found["errors"]) == ([{"name": "a b"}], [])


def test_what_cannot_be_read_is_named_and_costs_nothing_else(tmp_path):
    scripts = ["{'a': 1}", "[" * 600 + "]" * 600, '{"b": 2}']
    body = "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)
    found = structured(tmp_path, body + "<div itemscope>" + "<div itemprop=a itemscope>" * 200)
    assert found["json_ld"] == [{"b": 2}]
    assert [error[:16] for error in found["errors"]] == [
        "JSON-LD script 1",
        "JSON-LD script 2",
        "the microdata is",
    ]
