"""Deleting stored crawls. Only their own files go: a folder may hold other crawls and the user's files."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from webcrawler.reports.results import write_results
from webcrawler.service import folder_settings
from webcrawler.store import database, lock, pruning, search_index
from webcrawler.store.history import open_history
from webcrawler.store.reader import open_crawl
from webcrawler.store.session_file import remove_session_files

_RESULT_FILES = ("result.json", "site-map.json", "keywords.json")


def delete_folder(folder: Path) -> None:
    """Delete all of a folder's crawls. Raises CrawlError, as where a crawl is writing to it."""
    with lock.lock_folder(folder), database.explained("delete", folder):
        _delete_database(folder, database.FILE_NAME)
        _delete_what_was_derived(folder)
        remove_session_files(folder, but_for=())
        shutil.rmtree(folder / folder_settings.DIRECTORY, ignore_errors=True)
        (folder / lock.FILE_NAME).unlink()
    with suppress(OSError):  # it holds something else
        folder.rmdir()


def delete_crawl(folder: Path, crawl_id: int) -> None:
    """Delete one of a folder's several crawls. Raises CrawlError."""
    with lock.lock_folder(folder), database.explained("delete from", folder):
        with open_history(folder) as crawls:
            was_newest = crawls[-1].id == crawl_id
            others = [crawl.started_at for crawl in crawls if crawl.id != crawl_id]
        with closing(database.open_for_writing(folder)) as db:
            pruning.delete_crawls(db, [crawl_id])
        remove_session_files(folder, but_for=others)
        if was_newest:
            _delete_what_was_derived(folder)
            with open_crawl(folder) as newest:
                if newest.finished_at and newest.options["results"]:
                    write_results(newest)


def _delete_what_was_derived(folder: Path) -> None:
    _delete_database(folder, search_index.FILE_NAME)
    for name in _RESULT_FILES:
        (folder / name).unlink(missing_ok=True)


def _delete_database(folder: Path, name: str) -> None:
    for suffix in "", "-wal", "-shm", "-journal":
        (folder / f"{name}{suffix}").unlink(missing_ok=True)
