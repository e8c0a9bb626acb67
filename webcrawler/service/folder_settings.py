"""What the service keeps in a crawl folder: its name, its schedule, its webhook and its lists of URLs."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from webcrawler.errors import CrawlError
from webcrawler.reports.files import write_atomically
from webcrawler.service.plans import Upload
from webcrawler.store.database import explained

DIRECTORY = ".service"
_FILE_NAME = "settings.json"
_LIST_NAME = re.compile(r"urls-[0-9a-f]{16}\.(txt|csv)")
_editing = threading.RLock()


class Schedule(BaseModel):
    hours: int = Field(gt=0)  # from one run to the next
    next_at: AwareDatetime
    options: dict[str, Any]  # those of the crawl that it repeats, as that stored them


class Event(BaseModel):
    """How something that ran unattended went."""

    at: str
    text: str
    is_failure: bool = False


class FolderSettings(BaseModel):
    title: str = ""
    schedule: Schedule | None = None
    webhook: str = ""
    last_run: Event | None = None  # of the schedule
    last_delivery: Event | None = None  # to the webhook


def read_settings(folder: Path) -> FolderSettings:
    """Raises CrawlError where the file is damaged."""
    path = folder / DIRECTORY / _FILE_NAME
    with explained("read", path):
        try:
            return FolderSettings.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return FolderSettings()
        except ValidationError:
            raise CrawlError(f"{path} is damaged. Delete it, and set the name and schedule again.") from None


@contextmanager
def editing_settings(folder: Path) -> Iterator[FolderSettings]:
    """The folder's settings, which are saved at the end of the block. Raises CrawlError."""
    with _editing:
        settings = read_settings(folder)
        yield settings
        _save(folder, _FILE_NAME, settings.model_dump_json(indent=2))


def save_list(folder: Path, listed: Upload) -> Path:
    """Keep a list of start URLs, which a resume and a schedule need again. Raises CrawlError."""
    with explained("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
    return _save(folder, listed.file_name, listed.text)


def saved_list(folder: Path, stored_path: str) -> Upload | None:
    """The list that a crawl's stored `urls` names, if the service saved it. No other file is ever read."""
    path = folder / DIRECTORY / Path(stored_path).name
    if _LIST_NAME.fullmatch(path.name) and path.is_file() and not path.is_symlink():
        return Upload(path.read_bytes().decode(errors="replace"), path.suffix)
    return None


def _save(folder: Path, name: str, text: str) -> Path:
    path = folder / DIRECTORY / name
    with explained("write", path):
        path.parent.mkdir(mode=0o700, exist_ok=True)  # a webhook's address often holds a key
    write_atomically(path, [text.encode()])
    return path
