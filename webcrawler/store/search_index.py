"""The full-text index: a file of its own beside `crawl.db`, made from it, and safe to delete."""

import fcntl
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from webcrawler.store import bodies
from webcrawler.store.database import explained
from webcrawler.store.reader import StoredCrawl

FILE_NAME = "search.db"
_FORMAT = 1
_PAGES_A_COMMIT = 2000
# Read-only is what SQLite answers where it may not undo the last steps of a search that was killed.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_READONLY)

T = TypeVar("T")
Phrase = tuple[Sequence[str], bool]  # words, and whether the last is a prefix

_SCHEMA = """
    BEGIN;
    CREATE TABLE state (rules TEXT NOT NULL, moment TEXT);
    -- Pruning frees the ids of crawl.db for other pages, so a page is known by a hash of what it holds.
    CREATE TABLE page (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, url TEXT NOT NULL, title TEXT);
    CREATE TABLE text (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5 (title, body, content = '', tokenize = "ascii tokenchars '+#'");
    -- More memory before each write to disk, and so less merging.
    INSERT INTO words (words, rank) VALUES ('hashsize', 16000000);
"""
_SEARCHABLE = """
    SELECT content_id, url, title, digest, json_extract(headers, '$."content-type"') FROM visit
    JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id
    WHERE crawl_id = ? AND body_id IS NOT NULL AND redirect IS NULL
"""
# A title that holds the whole query comes first, and the less else it says, the better.
_BEST = """
    SELECT page.id FROM words JOIN page ON page.id = words.rowid WHERE words MATCH :query
    ORDER BY
        iif(page.id IN (SELECT rowid FROM words WHERE words MATCH :in_title),
            length(page.title) - length(replace(page.title, ' ', '')), NULL) NULLS LAST,
        bm25(words, 10, 1), url
    LIMIT :limit OFFSET :offset
"""


class Entry(NamedTuple):
    """A page's visible text, ready to be stored."""

    packed: bytes
    spelled: str

    @classmethod
    def of(cls, text: str, spell: Callable[[str], str]) -> "Entry":
        return cls(bodies.Packer().pack(text.encode()), spell(text))


class SearchIndex:
    """`spell` gives text the form in which it is indexed."""

    def __init__(self, db: sqlite3.Connection, crawl: StoredCrawl, spell: Callable[[str], str]) -> None:
        self._db = db
        self._crawl = crawl
        self._spell = spell
        self._moment = _moment_of(crawl)

    def is_current(self) -> bool:
        return bool(self._db.execute("SELECT moment IS ? FROM state", (self._moment,)).fetchone()[0])

    def drop_outdated(self) -> list[int]:
        """Forget the pages that the crawl does not have, and return the content ids that are left to add."""
        db = self._db
        db.execute("UPDATE state SET moment = NULL")
        db.execute(
            "CREATE TEMP TABLE wanted (content_id INTEGER PRIMARY KEY, key BLOB, url TEXT, title TEXT)"
        )
        db.executemany("INSERT INTO wanted VALUES (?, ?, ?, ?)", _searchable(self._crawl))
        outdated = db.execute("SELECT id FROM page WHERE key NOT IN (SELECT key FROM wanted) ORDER BY id")
        page_ids = [page_id for (page_id,) in outdated]
        if 2 * len(page_ids) > db.execute("SELECT count(*) FROM page").fetchone()[0]:
            # Taking a page out costs as much as putting one in.
            db.execute("INSERT INTO words (words) VALUES ('delete-all')")
            db.execute("DELETE FROM page")
            db.execute("DELETE FROM text")
        else:
            for page_id in page_ids:
                self._remove(page_id)
        missing = db.execute("SELECT content_id FROM wanted WHERE key NOT IN (SELECT key FROM page)")
        return [content_id for (content_id,) in missing]

    def _remove(self, page_id: int) -> None:
        _, title, text = self._page(page_id)
        self._db.execute(
            "INSERT INTO words (words, rowid, title, body) VALUES ('delete', ?, ?, ?)",
            (page_id, self._spell(title or ""), self._spell(text)),
        )
        self._db.execute("DELETE FROM page WHERE id = ?", (page_id,))
        self._db.execute("DELETE FROM text WHERE id = ?", (page_id,))

    def add(self, entries: Iterable[tuple[int, Entry]]) -> None:
        """Index the contents that `drop_outdated` asked for. If this is cut off, most of its work is kept."""
        db = self._db
        for number, (content_id, entry) in enumerate(entries, 1):
            [(key, url, title)] = db.execute(
                "SELECT key, url, title FROM wanted WHERE content_id = ?", (content_id,)
            )
            page_id = db.execute("INSERT INTO page VALUES (NULL, ?, ?, ?)", (key, url, title)).lastrowid
            db.execute("INSERT INTO text VALUES (?, ?)", (page_id, entry.packed))
            db.execute(
                "INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)",
                (page_id, self._spell(title or ""), entry.spelled),
            )
            if number % _PAGES_A_COMMIT == 0:
                db.commit()
        db.execute("UPDATE state SET moment = ?", (self._moment,))
        db.commit()

    def count(self, phrases: Sequence[Phrase]) -> int:
        query = "SELECT count(*) FROM words WHERE words MATCH ?"
        return int(self._db.execute(query, (_all_of(phrases),)).fetchone()[0])

    def best(
        self, phrases: Sequence[Phrase], limit: int | None, offset: int
    ) -> Iterator[tuple[str, str | None, str]]:
        """The URL, title and text of the pages that hold all the phrases, best first."""
        query = _all_of(phrases)
        values = {"query": query, "in_title": f"title: ({query})", "offset": offset}
        rows = self._db.execute(_BEST, values | {"limit": -1 if limit is None else min(limit, 1 << 62)})
        return (self._page(page_id) for (page_id,) in rows.fetchall())

    def _page(self, page_id: int) -> tuple[str, str | None, str]:
        query = "SELECT url, title, data FROM page JOIN text USING (id) WHERE id = ?"
        url, title, data = self._db.execute(query, (page_id,)).fetchone()
        return url, title, bodies.unpack(data).decode()


def with_index(
    crawl: StoredCrawl, rules: str, spell: Callable[[str], str], use: Callable[[SearchIndex], T]
) -> T:
    """Call `use` with the folder's index, alone. One that is damaged or has other `rules` is made anew."""
    path = crawl.folder / FILE_NAME
    rules = f"{_FORMAT}, {rules}"
    with explained("write", path), _lock(crawl.folder):
        is_writable = all(os.access(each, os.W_OK) for each in (crawl.folder, path) if each.exists())
        # SQLite takes an empty name for a file of its own, which it deletes after use.
        name = path if is_writable else ""
        with _giving_up_on_damage(), closing(sqlite3.connect(name)) as db:
            if not is_writable and path.exists():
                with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as kept:
                    kept.backup(db)
            if _rules_of(db) == rules:
                return use(SearchIndex(db, crawl, spell))
        if is_writable:
            path.unlink()
        with closing(sqlite3.connect(name)) as db:
            db.executescript(_SCHEMA)
            db.execute("INSERT INTO state VALUES (?, NULL)", (rules,))
            return use(SearchIndex(db, crawl, spell))


@contextmanager
def _giving_up_on_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
            raise


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """Wait for other searches. The folder itself is locked, as that needs no right to write in it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _rules_of(db: sqlite3.Connection) -> str | None:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
        return None
    return str(db.execute("SELECT rules FROM state").fetchone()[0])


def _moment_of(crawl: StoredCrawl) -> str:
    """Changes whenever the crawl's pages do: a crawl only ever gains them."""
    [(pages,)] = crawl.db.execute("SELECT count(*) FROM visit WHERE crawl_id = ?", (crawl.id,))
    return f"{crawl.id} {crawl.started_at} {pages}"


def _searchable(crawl: StoredCrawl) -> Iterator[tuple[int, bytes, str, str | None]]:
    for content_id, url, title, digest, content_type in crawl.db.execute(_SEARCHABLE, (crawl.id,)):
        yield content_id, bodies.digest(digest + f"{url} {content_type}".encode()), url, title


def _all_of(phrases: Sequence[Phrase]) -> str:
    """In FTS5's query language. A word holds no quote, so none of it is taken for syntax."""
    return " ".join(f'"{" ".join(words)}"{"*" * is_prefix}' for words, is_prefix in phrases)
