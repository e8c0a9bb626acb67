"""The full-text index: a file of its own beside `crawl.db`, made from it, and safe to delete."""

import fcntl
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import orjson

from webcrawler.store import bodies, database
from webcrawler.store.database import explained
from webcrawler.store.reader import StoredCrawl

FILE_NAME = "search.db"
_FORMAT = 2
_PAGES_A_COMMIT = 2000
_MOST_LANGUAGES = 4
# Read-only is what SQLite answers where it may not undo the last steps of a search that was killed.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_READONLY)

T = TypeVar("T")

_TOKENS = """content = '', tokenize = "ascii tokenchars '+#'" """
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE state (rules TEXT NOT NULL, moment TEXT, languages TEXT, dropped INTEGER NOT NULL DEFAULT 0);
    -- Pruning frees the ids of crawl.db for other pages, so a page is known by a hash of what it holds.
    -- An id is never used twice: a page that is dropped leaves its words behind, until they are too many.
    CREATE TABLE page (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, url TEXT NOT NULL UNIQUE, title TEXT,
        digest BLOB, language TEXT NOT NULL, flaw TEXT, original TEXT
    );
    CREATE TABLE text (id INTEGER PRIMARY KEY, links BLOB NOT NULL, data BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5 (title, url, headings, body, names, aliases, {_TOKENS});
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);
    CREATE VIRTUAL TABLE link_words USING fts5 (words, links, {_TOKENS});
    -- More memory before each write to disk, and less merging of what was written.
    INSERT INTO words (words, rank) VALUES ('automerge', 0);
    INSERT INTO words (words, rank) VALUES ('hashsize', 16000000);
"""
_MATCHES = """
    SELECT page.id, page.url, page.title, flaw, original, -bm25(words, 6, 0, 4, 1, 0, 0)
    FROM words JOIN page ON page.id = words.rowid WHERE words MATCH ?
"""
_TEXT_COLUMNS = "{title headings body}"


class Phrase(NamedTuple):
    words: Sequence[str]
    is_prefix: bool  # of its last word
    column: str | None  # where it must be, if not anywhere in the title or the text


#: A page must have one phrase of each list.
Wanted = Sequence[Sequence[Phrase]]


class Words(NamedTuple):
    """A page as it is indexed. In the last two, each whole name is one word."""

    title: str
    url: str
    headings: str  # and the terms that it defines
    body: str
    names: str  # the anchors of those terms
    aliases: str  # what else its sections are called


class Entry(NamedTuple):
    words: Words
    packed: bytes  # JSON of its text and its sections' anchors, compressed
    links: bytes  # JSON of the target and text of its links
    digest: bytes | None  # of its text
    language: str


class Match(NamedTuple):
    id: int
    url: str
    title: str | None
    flaw: str | None  # why it is left out
    original: str | None  # of a duplicate
    score: float


class SearchIndex:
    """An update is `keep_only`, `add`, `set_link_texts` and `finish`. One that is cut off is mostly kept."""

    def __init__(self, db: sqlite3.Connection, moment: str) -> None:
        self._db = db
        self._moment = moment

    def is_current(self) -> bool:
        return bool(self._db.execute("SELECT moment IS ? FROM state", (self._moment,)).fetchone()[0])

    def keep_only(self, keys: Collection[bytes]) -> list[bytes]:
        """Drop the pages with other keys, and return the keys that are left to add."""
        db = self._db
        db.commit()
        db.execute("PRAGMA synchronous = OFF")  # an index that a power cut has damaged is made anew
        ids = dict(db.execute("SELECT key, id FROM page"))
        outdated = [(page_id,) for key, page_id in ids.items() if key not in keys]
        db.execute("UPDATE state SET moment = NULL, dropped = dropped + ?", (len(outdated),))
        if db.execute("SELECT dropped FROM state").fetchone()[0] > len(ids) - len(outdated):
            db.execute("INSERT INTO words (words) VALUES ('delete-all')")
            db.execute("UPDATE state SET dropped = 0")
            outdated, ids = [(page_id,) for page_id in ids.values()], {}
        db.executemany("DELETE FROM page WHERE id = ?", outdated)
        db.executemany("DELETE FROM text WHERE id = ?", outdated)
        return [key for key in keys if key not in ids]

    def add(self, entries: Iterable[tuple[bytes, str, str | None, Entry]]) -> None:
        """Each has its key, URL and title."""
        db = self._db
        for number, (key, url, title, entry) in enumerate(entries, 1):
            row = key, url, title, entry.digest, entry.language
            page_id = db.execute("INSERT INTO page VALUES (NULL, ?, ?, ?, ?, ?, NULL, NULL)", row).lastrowid
            db.execute("INSERT INTO text VALUES (?, ?, ?)", (page_id, entry.links, entry.packed))
            db.execute(
                f"INSERT INTO words (rowid, {', '.join(Words._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (page_id, *entry.words),
            )
            if number % _PAGES_A_COMMIT == 0:
                db.commit()

    def content_digests(self) -> dict[str, bytes | None]:
        """By URL."""
        return dict(self._db.execute("SELECT url, digest FROM page"))

    def links(self) -> Iterator[bytes]:
        return (links for (links,) in self._db.execute("SELECT links FROM text"))

    def set_link_texts(self, texts: Iterable[tuple[str, str, str]]) -> None:
        """Each is a URL, the words of the links to it, and those links' texts as whole names."""
        ids = dict(self._db.execute("SELECT url, id FROM page"))
        rows = sorted((ids[url], words, names) for url, words, names in texts if url in ids)
        self._db.execute("INSERT INTO link_words (link_words) VALUES ('delete-all')")
        self._db.executemany("INSERT INTO link_words (rowid, words, links) VALUES (?, ?, ?)", rows)

    def finish(self, flaws: Iterable[tuple[str, str | None, str]]) -> None:
        """Each of `flaws` is why a page is left out, the page that it repeats, and its own URL."""
        db = self._db
        db.execute("UPDATE page SET flaw = NULL, original = NULL WHERE flaw IS NOT NULL")
        db.executemany("UPDATE page SET flaw = ?, original = ? WHERE url = ?", flaws)
        rows = db.execute(
            f"SELECT language FROM page GROUP BY 1 ORDER BY count(*) DESC LIMIT {_MOST_LANGUAGES}"
        )
        languages = ",".join(language for (language,) in rows)
        db.execute("UPDATE state SET moment = ?, languages = ?", (self._moment, languages))
        db.commit()

    def languages(self) -> list[str]:
        """Those that most pages declare. It is empty for the pages that declare none."""
        return str(self._db.execute("SELECT languages FROM state").fetchone()[0]).split(",")

    def words_starting(self, start: str) -> list[str]:
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
        return [word for (word,) in self._db.execute(query, (start, f"{start}\U0010ffff"))]

    def matches(self, any_of: Sequence[Wanted], excluded: Sequence[Phrase]) -> list[Match]:
        query = " OR ".join(f"({_all_of(wanted, _TEXT_COLUMNS)})" for wanted in any_of)
        if excluded:
            query = f"({query}) NOT {_all_of([excluded], _TEXT_COLUMNS)}"
        return list(map(Match._make, self._db.execute(_MATCHES, (query,))))

    def having(self, wanted: Wanted, column: str = _TEXT_COLUMNS) -> set[int]:
        """The ids of the pages that have the phrases, by default anywhere in their title or text."""
        return self._ids("words", _all_of(wanted, column))

    def named(self, name: str, column: str) -> set[int]:
        """The ids of the pages with this whole name among their `names`, `aliases` or `links`."""
        return (
            self._ids("link_words" if column == "links" else "words", f'{column}: "{name}"')
            if name
            else set()
        )

    def _ids(self, table: str, query: str) -> set[int]:
        return {page_id for (page_id,) in self._db.execute(f"SELECT rowid FROM {table}(?)", (query,))}

    def link_scores(self, wanted: Wanted) -> dict[int, float]:
        """How well the text of the links to each page matches."""
        if not (anywhere := [choice for choice in wanted if not any(phrase.column for phrase in choice)]):
            return {}
        query = "SELECT rowid, -bm25(link_words) FROM link_words(?)"
        return dict(self._db.execute(query, (_all_of(anywhere, "words"),)))

    def text(self, page_id: int) -> tuple[str, list[str | None]]:
        """A page's text, and its sections' anchors."""
        [packed] = self._db.execute("SELECT data FROM text WHERE id = ?", (page_id,)).fetchone()
        text, anchors = orjson.loads(bodies.unpack(packed))
        return text, anchors


def with_index(crawl: StoredCrawl, rules: str, use: Callable[[SearchIndex], T]) -> T:
    """Call `use` with the folder's index, alone. One that is damaged or has other `rules` is made anew."""
    path = crawl.folder / FILE_NAME
    rules = f"{_FORMAT}, {rules}"
    with explained("read", crawl.folder / database.FILE_NAME):
        moment = _moment_of(crawl)
    with explained("write", path), _lock(crawl.folder):
        is_writable = all(os.access(each, os.W_OK) for each in (crawl.folder, path) if each.exists())
        # SQLite takes an empty name for a file of its own, which it deletes after use.
        name = path if is_writable else ""
        with _giving_up_on_damage(), closing(sqlite3.connect(name)) as db:
            if not is_writable and path.exists():
                with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as kept:
                    kept.backup(db)
            if _rules_of(db) == rules:
                return use(SearchIndex(db, moment))
        if is_writable:
            path.unlink()
        with closing(sqlite3.connect(name)) as db:
            db.executescript(_SCHEMA)
            db.execute("INSERT INTO state (rules) VALUES (?)", (rules,))
            return use(SearchIndex(db, moment))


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


def _all_of(wanted: Wanted, columns: str) -> str:
    """In FTS5's query language. A word holds no quote, so none of it is taken for syntax."""

    def written(phrase: Phrase) -> str:
        return f'{phrase.column or columns}: "{" ".join(phrase.words)}"{"*" * phrase.is_prefix}'

    return " AND ".join(f"({' OR '.join(map(written, choice))})" for choice in wanted)
