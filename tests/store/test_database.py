import gzip
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.sites import branching
from webcrawler.errors import CrawlError
from webcrawler.store import database
from webcrawler.store.reader import open_crawl

FORMAT_1 = Path(__file__).with_name("format-1.db.gz")
MANUAL = Path(__file__).parents[2] / "docs/outputs.md"


@pytest.fixture
def stored(tmp_path):
    """Two crawls of the example site, as format 1 stored them. This file is never made again."""
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "crawl.db").write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    return folder


def execute(folder, script):
    with closing(sqlite3.connect(folder / "crawl.db")) as db:
        db.executescript(script)


def test_a_format_1_file_answers_every_command_and_takes_another_crawl(cli, serve, stored):
    assert "/products/high-mountain-oolong/" in cli.run("search", "out", "buttery", "--json").stdout
    assert "/history/clippers/" in cli.run("audit", "out", "--json", code=1).stdout
    assert '"added"' in cli.run("diff", "out", "--json").stdout
    assert '"oolong"' in cli.run("export", "out", "keywords").stdout
    cli.crawl(serve(branching(3)).url())
    with open_crawl(stored) as crawl:
        assert (crawl.id, crawl.progress.pages) == (3, 3)


def test_the_manuals_queries_run_and_find_something(stored):
    queries = re.findall(r"^SELECT .*?;", MANUAL.read_text(), re.MULTILINE | re.DOTALL)
    assert len(queries) >= 4
    with closing(sqlite3.connect(stored / "crawl.db")) as db:
        for query in queries:
            assert db.execute(query).fetchall(), query


def test_the_manual_lists_every_view_with_its_columns(stored):
    section = MANUAL.read_text().partition("## SQL views")[2]
    with closing(sqlite3.connect(stored / "crawl.db")) as db:
        for (view,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall():
            [row] = [line for line in section.splitlines() if line.startswith(f"| `{view}` |")]
            columns = [column for column, *_ in db.execute(f"SELECT * FROM {view}").description]
            assert "same columns" in row or all(f"`{column}`" in row for column in columns), view


def test_an_older_format_is_migrated_by_readers_too(stored, tmp_path, monkeypatch):
    script = tmp_path / "next.sql"
    script.write_text("ALTER TABLE crawl ADD COLUMN note TEXT;")
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, str(script)])
    with open_crawl(stored) as crawl:
        assert crawl.db.execute("SELECT note FROM crawl").fetchall() == [(None,), (None,)]
        assert crawl.db.execute("PRAGMA user_version").fetchone() == (len(database.MIGRATIONS),)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: execute(folder, "PRAGMA user_version = 99"), "newer webcrawler"),
        (lambda folder: execute(folder, "PRAGMA application_id = 0"), "not a webcrawler file"),
        (lambda folder: (folder / "crawl.db").write_text("Dear diary, " * 20), "not a webcrawler file"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(cli, serve, stored, spoil, cause):
    spoil(stored)
    before = (stored / "crawl.db").read_bytes()
    site = serve(branching(1))
    assert cause in cli.start_crawl(site.url()).failure()
    with pytest.raises(CrawlError, match=cause), open_crawl(stored):
        pass
    assert (stored / "crawl.db").read_bytes() == before
    assert site.log == []
    assert not (cli.folder / "pages.jsonl").exists()


def test_an_empty_file_left_by_an_early_kill_is_taken_as_new(cli, serve):
    (cli.folder / "out").mkdir()
    (cli.folder / "out/crawl.db").touch()
    assert len(cli.crawl(serve(branching(2)).url()).pages) == 2
