import gzip
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli import SCRIPTS
from tests.sites import branching
from webcrawler.errors import CrawlError
from webcrawler.store import database
from webcrawler.store.lock import lock_folder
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


def test_a_crawl_that_format_1_left_unfinished_resumes(cli, serve, stored):
    """The file is this site's crawl, killed half-way. It is never made again."""
    (stored / "crawl.db").write_bytes(
        gzip.decompress(FORMAT_1.with_name("format-1-killed.db.gz").read_bytes())
    )
    site = serve(branching(60), host="127.0.0.61", port=28461)
    resumed = cli.crawl(site.url(), keywords="tar", resume_hours=1e6)
    assert "Resuming" in resumed.stderr
    assert sorted(resumed.pages) == sorted(site.urls(*site.routes))
    assert 0 < len(site.requested) < 50
    assert cli.json("out/result.json")["fin"]


def contents(folder, columns=None):
    """Each table's and view's rows, in `columns` where those are given."""
    with closing(sqlite3.connect(folder / "crawl.db")) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type != 'index'")]
        columns = columns or {
            name: [column for column, *_ in db.execute(f"SELECT * FROM {name}").description] for name in names
        }
        queries = {name: ", ".join(f'"{column}"' for column in each) for name, each in columns.items()}
        return columns, {
            name: db.execute(f"SELECT {each} FROM {name}").fetchall() for name, each in queries.items()
        }


def test_migrating_keeps_every_row_even_after_a_try_that_broke_off(stored, tmp_path, monkeypatch):
    columns, before = contents(stored)
    broken = tmp_path / "broken.sql"
    broken.write_text((Path(database.__file__).parent / "format_2.sql").read_text() + "SELECT no_such_thing;")
    with monkeypatch.context() as patch, pytest.raises(CrawlError):
        patch.setattr(database, "MIGRATIONS", ["schema.sql", str(broken)])
        database.open_for_writing(stored)
    assert contents(stored) == (columns, before)
    database.open_for_writing(stored).close()
    assert contents(stored, columns)[1] == before


def test_a_folder_that_an_earlier_release_is_writing_to_is_read_and_not_migrated(stored):
    with lock_folder(stored), open_crawl(stored) as crawl:
        assert len(list(crawl.pages())) == crawl.progress.pages > 0
    with closing(sqlite3.connect(stored / "crawl.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_copy_with_its_log_is_read_from_a_read_only_folder(cli, stored, is_migrated):
    if is_migrated:
        database.open_for_writing(stored).close()
    (copy := cli.folder / "copy").mkdir()
    with closing(sqlite3.connect(stored / "crawl.db")) as db:
        db.executescript("UPDATE content SET title = 'Only in the log'")
        for name in "crawl.db", "crawl.db-wal":
            shutil.copy(stored / name, copy)
    copy.chmod(0o555)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    run = cli.spawn(*unprivileged, SCRIPTS / "webcrawler", "export", "copy", "pages").wait()
    assert "Only in the log" in run.stdout
    assert sorted(path.name for path in copy.iterdir()) == ["crawl.db", "crawl.db-wal"]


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
