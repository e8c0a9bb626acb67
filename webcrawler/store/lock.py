"""One writer to a folder. The system drops the lock with its process, so `kill -9` leaves none behind."""

import fcntl
import time
from pathlib import Path
from typing import IO

from webcrawler.errors import CrawlError

FILE_NAME = ".lock"


def lock_folder(folder: Path) -> IO[bytes]:
    """Create the folder and take it. Closing the returned file gives it up."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / FILE_NAME).open("ab")
        for _ in range(5):  # `is_being_crawled` holds it for an instant
            if _take(file, fcntl.LOCK_EX):
                return file
            time.sleep(0.02)
    except OSError as error:
        raise CrawlError(f"Cannot write to {folder}: {error.strerror}.") from error
    file.close()
    raise CrawlError(f"{folder} is in use by another crawl. Wait for that one, or choose another output.")


def is_being_crawled(folder: Path) -> bool:
    try:
        with (folder / FILE_NAME).open("rb") as file:
            return not _take(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _take(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
