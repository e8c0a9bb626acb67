import csv
import io
import json

import pytest

from tests.reports.written import SITE, page, write_crawl
from webcrawler.cli.command import CANNOT_ANSWER
from webcrawler.commands.script import _run_plain

CARDS = """<h1>Shop</h1>
<div class=card><b>
  Kettle
</b><i>12</i><a href="/kettle">More</a></div>
<div class=card><b>Cup, "tall"</b></div>
<div class=card><b>=Pot</b><i>9</i><i>7</i></div>"""
FIELDS = '{"name": "b::text", "price": ".//i/text()"}'

EXTRACTORS = """
from webcrawler import Extractor

print("loading")

class Cards(Extractor):
    async def can_crawl(self, url):
        return "about" not in url

    async def extract(self, response, bus, queue):
        print("reading")
        queue.feed(["/elsewhere"])
        for card in response.css(".card"):
            await bus.push("card", {"name": card.css("b::text").get(), "prices": len(card.css("i"))})

class Faulty(Extractor):
    def can_crawl(self, url):
        return url.endswith("/about")

    async def extract(self, response, bus, queue):
        raise ValueError("no price here")
"""


@pytest.fixture
def extract(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, on the crawl `out`, and gives its output and its notes."""
    pages = [
        page("/", "/about", "/gone", "/notes", body=CARDS),
        page("/about", body="<h1>About</h1>"),
        page("/gone", status=404),
        page("/notes", body="<b>not markup</b>", content_type="text/plain"),
    ]
    write_crawl(tmp_path / "out", pages)
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        exit_code = _run_plain("extract", ["out", *words])
        printed = capfd.readouterr()
        assert exit_code == code, printed.err
        return printed

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def test_a_page_with_a_value_is_a_row_of_all_its_matches(extract):
    out, err = extract("--select", FIELDS)
    assert lines(out) == [
        {"url": f"{SITE}/", "name": ["\n  Kettle\n", 'Cup, "tall"', "=Pot"], "price": ["12", "9", "7"]}
    ]
    assert err == "1 row from 2 pages.\n"


def test_each_element_is_a_row_and_each_field_a_column(extract, tmp_path):
    extract("--each", ".card", "--select", FIELDS, "-o", "rows.CSV")
    assert cells((tmp_path / "rows.CSV").read_text()) == [
        ["url", "name", "price"],
        [f"{SITE}/", "Kettle", "12"],
        [f"{SITE}/", 'Cup, "tall"', ""],
        [f"{SITE}/", "'=Pot", "9 | 7"],
    ]


def test_a_field_called_url_keeps_its_name_and_no_heading_is_a_formula(extract):
    out, _ = extract("--select", '{"url": "a::attr(href)", "=1": "h1::text"}', "--ignore", "about", "--csv")
    assert cells(out) == [["page_url", "url", "'=1"], [f"{SITE}/", "/kettle", "Shop"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_selectors_can_be_in_a_file(extract, tmp_path, encoding):
    (tmp_path / "fields.json").write_text('{\r\n"名": "h1::text"\r\n}\r\n', encoding)
    out, _ = extract("--select", "@fields.json", "--json")
    assert [row["名"] for row in json.loads(out)] == [["Shop"], ["About"]]


@pytest.mark.parametrize(
    ("words", "note"),
    [
        (["--select", '{"a": "h1", "b": "h9"}'], "Nothing matched the selector of b."),
        (["--select", '{"a": "td"}', "--each", "tbody tr"], "shows a tbody also where the page has none"),
        (["--select", FIELDS, "--match", "nowhere"], "The patterns leave out all 4 pages"),
    ],
)
def test_what_found_nothing_is_named(extract, words, note):
    assert note in extract(*words).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--select", '{"name": "b::txet"}'], "in the field name, b::txet is not valid CSS"),
        (["--select", "b::text"], 'expected JSON such as {"price"'),
        (["--select", "{}"], "names no field"),
        (["--select", '{"a": ["b"]}'], "the field a needs one selector"),
        (["--select", '{"a": "b", "a": "i"}'], "the field a is given twice"),
        (["--select", "@absent.json"], "cannot read absent.json"),
        (["--select", FIELDS, "--each", "div["], "Bad each: div[ is not valid CSS"),
        (["--select", FIELDS, "--each", ".card::text"], "Bad each: .card::text selects text"),
        (["--select", FIELDS, "--match", "("], "--match"),
        (["--select", FIELDS, "-o", "out/crawl.db"], "Choose .csv"),
        (["--select", FIELDS, "-o", "nowhere/rows.csv"], "a folder that exists"),
        (["--extractors", "absent.py"], "no such file"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_the_file_as_it_was(extract, tmp_path, words, cause):
    (tmp_path / "rows.csv").write_text("kept")
    out, err = extract("-o", "rows.csv", *words, code=CANNOT_ANSWER)
    [line] = err.splitlines()
    assert cause in line
    assert (out, (tmp_path / "rows.csv").read_text()) == ("", "kept")


def test_extractors_run_on_every_core_and_print_nothing_into_the_table(cli):
    shelves = [page(f"/{n:04}", body=f"<div class=card><b>Tea {n}</b></div>") for n in range(1100)]
    write_crawl(cli.folder / "out", [page("/", "/about", body=CARDS), page("/about", body="Us"), *shelves])
    (cli.folder / "shop.py").write_text(EXTRACTORS)
    process = cli.run("extract", "out", "--extractors", "shop.py", "--csv")
    header, first, _, _, *rest = cells(process.stdout)
    assert (header, first) == (["url", "name", "prices"], [f"{SITE}/", "Kettle", "1"])
    assert rest == [[f"{SITE}/{n:04}", f"Tea {n}", "0"] for n in range(1100)]
    assert "ValueError: no price here" in process.stderr
    assert process.stderr.endswith("Faulty failed on 1 page.\n")
