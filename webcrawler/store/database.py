"""Opening `crawl.db`: its format version, its migrations, and refusing files that are not ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.store.lock import lock_folder

FILE_NAME = "crawl.db"
APPLICATION_ID = int.from_bytes(b"crwl")

# Script number N takes a file from format N to N + 1, and an empty file has format 0.
# A released script never changes: a new format is a new script here.
MIGRATIONS = ["schema.sql", "format_2.sql"]


@contextmanager
def explained(doing: str, path: Path) -> Iterator[None]:
    """Turn a failure of the disk or of SQLite into a CrawlError."""
    try:
        yield
    except sqlite3.Error as error:
        raise CrawlError(f"Cannot {doing} {path}: {error}.") from error
    except OSError as error:
        raise CrawlError(f"Cannot {doing} {path}: {error.strerror or error}.") from error


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """Create or migrate the file. The caller holds the folder's lock."""
    path = folder / FILE_NAME
    with explained("write", path):
        version = _format_of(path) if path.exists() else 0
        db = sqlite3.connect(path, timeout=30, check_same_thread=False)
        if version == 0:
            db.execute("PRAGMA synchronous = OFF")  # an empty file has nothing to lose
            db.executescript("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL")
        # With a write-ahead log, readers never wait, and a power cut can lose commits but do no damage.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -4000")
        db.execute("PRAGMA wal_autocheckpoint = 10000")  # only where `checkpoint` falls behind
        return _migrated(db, version)


def _migrated(db: sqlite3.Connection, version: int) -> sqlite3.Connection:
    for number, name in enumerate(MIGRATIONS[version:], version + 1):
        script = files(__package__).joinpath(name).read_text(encoding="utf-8")
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
        with db:
            db.executescript(f"BEGIN; {script} {marks}")
    return db


def checkpoint(path: Path) -> None:
    """Move the write-ahead log into the file. This waits for the disk, so it is for a second thread."""
    # If it fails the log only grows, and the writer's next commit is the one to say that the disk is full.
    with suppress(sqlite3.Error), closing(_connect_without_writing(path)) as db:
        db.execute("PRAGMA wal_checkpoint(PASSIVE)")


def open_for_reading(folder: Path) -> sqlite3.Connection:
    """A connection that sees the file as it is now, whatever a crawl goes on to write."""
    path = folder / FILE_NAME
    if not folder.is_dir():
        raise CrawlError(
            f"There is no folder {folder}. Name the folder that a crawl wrote, such as crawls/HOST."
        )
    with explained("read", path):
        version = _format_of(path) if path.exists() else 0
        if version == 0:
            raise no_crawl(folder)
        db = _connect_without_writing(path) if version == len(MIGRATIONS) else _read_older_format(path)
        db.execute("BEGIN")
        return db


def _read_older_format(path: Path) -> sqlite3.Connection:
    """Migrate the file, or a temporary copy where it is read-only or an earlier release is writing to it."""
    if os.access(path, os.W_OK):
        with suppress(CrawlError), lock_folder(path.parent):
            open_for_writing(path.parent).close()
            return _connect_without_writing(path)
    copy = sqlite3.connect("", check_same_thread=False)
    with closing(_connect_without_writing(path)) as db:
        db.backup(copy)
    return _migrated(copy, copy.execute("PRAGMA user_version").fetchone()[0])


def no_crawl(folder: Path) -> CrawlError:
    return CrawlError(f"{folder} holds no crawl. Make one with: webcrawler crawl site -a root_url=URL")


def _connect_without_writing(path: Path) -> sqlite3.Connection:
    # Not `mode=ro`: such a connection leaves the log's two files behind when it closes.
    how = "mode=rw"
    # Where SQLite cannot make the log's index beside it, nothing is writing, and the index can be in memory.
    if is_frozen := not os.access(path.parent, os.W_OK) and not Path(f"{path}-shm").exists():
        how = "mode=ro&vfs=unix-none" if Path(f"{path}-wal").exists() else "immutable=1"
    db = sqlite3.connect(f"{path.absolute().as_uri()}?{how}", uri=True, timeout=30, check_same_thread=False)
    if is_frozen:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
    db.execute("PRAGMA query_only = ON")
    return db


def _format_of(path: Path) -> int:
    foreign = CrawlError(f"{path} is not a webcrawler file. Choose another folder, or move that file away.")
    try:
        with closing(_connect_without_writing(path)) as db:
            application_id, version, tables = db.execute(
                """SELECT *, (SELECT count(*) FROM sqlite_master)
                FROM pragma_application_id, pragma_user_version"""
            ).fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise foreign from None
        raise
    if application_id != APPLICATION_ID and (application_id or version or tables):
        raise foreign
    if version > len(MIGRATIONS):
        raise CrawlError(f"{path} was written by a newer webcrawler (format {version}). Upgrade to open it.")
    return int(version)
