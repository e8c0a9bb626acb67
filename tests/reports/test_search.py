import os
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reports.written import SITE, page, write_crawl
from tests.sites import spelled
from webcrawler.errors import CrawlError
from webcrawler.reports.search import search
from webcrawler.store.reader import open_crawl

TEXTS = {
    "/cpp": "We like C++17 and don’t mind",
    "/sharp": "We like C# too",
    "/accents": "Un CAFÉ à Łódź, Straße, nai\u0308ve hy\u00adphen",
    "/greek": "Καλημέρα κόσμος, Привет",
    "/japanese": "東京都でお茶を飲む。iPhoneのｶﾞｲﾄﾞ、ＡＢＣ",
    "/chinese": "我喜欢乌龙茶。北，京",
    "/korean": "서울은 크다",
    "/thai": "ฉันชอบชาเขียว",
    "/hindi": "मुझे किताब पसंद है",
    "/phrase": "green <b>te</b>a leaves Java™ 🍵",
    "/apart": "<p>tea is green</p><p>tea</p><script>secret</script>",
    "/code": "set max_connections, NOT (a OR b)",
}


def pages_of(texts):
    return [page(target, body=text) for target, text in texts.items()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_crawl(tmp_path_factory.mktemp("search"), pages_of(TEXTS))


def ask(folder, query, **options):
    with open_crawl(folder) as crawl:
        return search(crawl, query, **options)


def targets(folder, query, **options):
    return [hit.url.removeprefix(SITE) for hit in ask(folder, query, **options).hits]


def newly_indexed(folder):
    counts = []
    ask(folder, "any", watch=lambda pages: counts.append(len(pages)) or pages)
    return sum(counts)


@pytest.mark.parametrize(
    ("query", "target", "marked"),
    [
        ("c++", "/cpp", ["C++"]),
        ("c#", "/sharp", ["C#"]),
        ("don't", "/cpp", ["don’t"]),
        ('"mind', "/cpp", ["mind"]),
        ("+mind", "/cpp", ["mind"]),
        ("cafe lodz STRASSE", "/accents", ["CAFÉ", "Łódź", "Straße"]),
        ("cafe\u0301", "/accents", ["CAFÉ"]),
        ("naive hyphen", "/accents", ["naïve", "hy\u00adphen"]),
        ("ΚΟΣΜΟΣ привет", "/greek", ["κόσμος", "Привет"]),
        ("東京", "/japanese", ["東京"]),
        ("飲", "/japanese", ["飲"]),
        ("iphone ガイド abc", "/japanese", ["iPhone", "ｶﾞｲﾄﾞ", "ＡＢＣ"]),
        ("乌龙茶，喜欢", "/chinese", ["喜欢", "乌龙茶"]),
        ("서울", "/korean", ["서울"]),
        ("ชาเขียว", "/thai", ["ชาเขียว"]),
        ("किताब", "/hindi", ["किताब"]),
        ('"green tea"', "/phrase", ["green tea"]),
        ("“green tea” tea", "/phrase", ["green tea"]),
        ("leav*", "/phrase", ["leaves"]),
        ("java 🍵", "/phrase", ["Java", "🍵"]),
        ("max_connections", "/code", ["max_connections"]),
        ("NOT OR", "/code", ["NOT", "OR"]),
    ],
)
def test_a_query_finds_its_page_and_marks_the_pages_own_spelling(folder, query, target, marked):
    [hit] = ask(folder, query).hits
    assert (hit.url, [part.text for part in hit.snippet if part.is_match]) == (SITE + target, marked)


@pytest.mark.parametrize(
    "query", ["", '"', "* - ()", "secret", "lea", "北京", "京東", "カイト", "tea absent"]
)
def test_what_no_page_shows_is_not_found(folder, query):
    assert targets(folder, query) == []


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"\"*^:+-(){}#' \0\n\udcff¶，", "NEAR", "AND", "tea", "茶"]) | st.text()))
def test_any_query_is_valid(folder, pieces):
    found = ask(folder, "".join(pieces), limit=None)
    assert len(found.hits) == found.total
    assert all(any(part.is_match for part in hit.snippet) for hit in found.hits)


def test_a_query_of_thousands_of_words_is_valid(folder):
    assert targets(folder, " ".join(map(spelled, range(3000)))) == []


def test_titles_come_first_and_then_the_pages_that_say_it_most(tmp_path):
    filler = "other words " * 200
    write_crawl(
        tmp_path,
        [
            page("/passing", body=f"oolong {filler}"),
            page("/often", body="oolong " * 50),
            page("/long-title", title="All that you can do with oolong", body="oolong " * 9),
            page("/title", title="Oolong", body=filler),
            *(page(f"/{n}", body=filler) for n in range(9)),
        ],
    )
    assert targets(tmp_path, "oolong") == ["/title", "/long-title", "/often", "/passing"]
    assert targets(tmp_path, "oolong", limit=2, offset=1) == ["/long-title", "/often"]
    assert ask(tmp_path, "oolong", limit=1).total == 4


def test_the_snippet_is_where_the_words_meet(tmp_path):
    filler = "süße Wörter " * 100
    write_crawl(tmp_path, [page("/", body=f"<p>milk</p><p>{filler} tea {filler} tea with milk {filler}</p>")])
    snippet = ask(tmp_path, "milk tea").hits[0].json()["snippet"]
    assert "Wörter tea with milk süße" in snippet
    assert (snippet[0], snippet[-1]) == ("…", "…")
    assert len(snippet) < 210


def test_a_newer_crawl_has_only_its_changed_pages_indexed(tmp_path):
    same = {f"/{n}": spelled(n) for n in range(5)}
    write_crawl(tmp_path, pages_of(same | {"/changed": "before", "/gone": "vanished"}))
    assert [newly_indexed(tmp_path), newly_indexed(tmp_path)] == [7, 0]
    write_crawl(tmp_path, pages_of(same | {"/changed": "after"}), keep=1)
    assert newly_indexed(tmp_path) == 1
    assert [targets(tmp_path, word) for word in ("before", "vanished", "after")] == [[], [], ["/changed"]]
    with closing(sqlite3.connect(tmp_path / "search.db")) as db:
        db.execute("INSERT INTO words (words) VALUES ('integrity-check')")


def test_an_index_that_outlived_its_store_does_not_answer_for_the_next(tmp_path):
    assert targets(write_crawl(tmp_path, pages_of({"/": "before"})), "before") == ["/"]
    (tmp_path / "crawl.db").unlink()
    write_crawl(tmp_path, pages_of({"/": "after"}))
    assert [targets(tmp_path, "before"), targets(tmp_path, "after")] == [[], ["/"]]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: b"junk" * 999, lambda data: data[:9000]])
def test_a_damaged_index_is_made_anew(tmp_path, damage):
    newly_indexed(write_crawl(tmp_path, pages_of(TEXTS)))
    index = tmp_path / "search.db"
    index.write_bytes(damage(index.read_bytes()))
    assert targets(tmp_path, "mind") == ["/cpp"]


def test_searches_at_once_index_each_page_once(tmp_path):
    write_crawl(tmp_path, pages_of({f"/{n}": spelled(n) for n in range(300)}))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(newly_indexed, [tmp_path] * 4)) == [0, 0, 0, 300]


KILLED_WHILE_INDEXING = """
import os, pathlib, signal
from webcrawler.reports.search import search
from webcrawler.store.reader import open_crawl

def watch(pages):
    yield from pages[:2100]
    os.kill(os.getpid(), signal.SIGKILL)

with open_crawl(pathlib.Path("out")) as crawl:
    search(crawl, "tea", watch=watch)
"""


def test_indexing_goes_on_after_a_kill(cli):
    folder = write_crawl(cli.folder / "out", pages_of({f"/{n}": f"tea {spelled(n)}" for n in range(2200)}))
    cli.spawn(sys.executable, "-c", KILLED_WHILE_INDEXING).wait(-signal.SIGKILL)
    assert 0 < newly_indexed(folder) < 2200
    assert ask(folder, "tea").total == 2200


@pytest.mark.parametrize("has_old_index", [False, True])
def test_a_read_only_folder_is_searched_and_left_as_it_is(tmp_path, monkeypatch, has_old_index):
    write_crawl(tmp_path, pages_of({"/": "same"}))
    if has_old_index:
        newly_indexed(tmp_path)
    write_crawl(tmp_path, pages_of({"/": "same", "/new": "fresh"}))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # modes do not hold root back
    assert newly_indexed(tmp_path) == (1 if has_old_index else 2)
    assert targets(tmp_path, "fresh") == ["/new"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("table", ["visit", "content", "body"])
def test_a_damaged_store_is_not_blamed_on_the_index(tmp_path, table):
    path = write_crawl(tmp_path, pages_of(TEXTS)) / "crawl.db"
    with closing(sqlite3.connect(path)) as db:
        roots = db.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = ?", (table,)).fetchall()
        [(size,)] = db.execute("PRAGMA page_size")
    with path.open("r+b") as file:
        for (root,) in roots:
            file.seek((root - 1) * size)
            file.write(b"\xff" * size)
    with pytest.raises(CrawlError, match=r"Cannot read .*crawl\.db"):
        ask(tmp_path, "tea")


def test_a_damaged_body_is_blamed_on_the_store(tmp_path):
    with closing(sqlite3.connect(write_crawl(tmp_path, pages_of(TEXTS)) / "crawl.db")) as db, db:
        db.execute("UPDATE body SET data = x'00010203'")
    with pytest.raises(CrawlError, match=r"crawl\.db"):
        ask(tmp_path, "tea")


def test_damaged_text_in_the_index_is_made_anew(tmp_path):
    newly_indexed(write_crawl(tmp_path, pages_of(TEXTS)))
    with closing(sqlite3.connect(tmp_path / "search.db")) as db, db:
        db.execute("UPDATE text SET data = x'00010203'")
    assert targets(tmp_path, "mind") == ["/cpp"]
