"""The crawl folders under `--data`. Every path that a request leads to is made here."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.service.plans import Plan
from webcrawler.service.refusals import BadRequest, NotFound
from webcrawler.store import database
from webcrawler.store.history import open_history
from webcrawler.store.reader import StoredCrawl


class Library:
    def __init__(self, data: Path) -> None:
        self.data = data.resolve()

    def name_of(self, folder: Path) -> str:
        return folder.relative_to(self.data).as_posix()

    def folder_named(self, name: str) -> Path:
        """Looked up among the folders that exist, so that no name is ever read as a path."""
        for folder in self.folders():
            if self.name_of(folder) == name:
                return folder
        raise NotFound("No such crawl is stored. It has no page yet, or was moved or deleted.")

    def folder_for(self, plan: Plan) -> Path:
        """Where the command line would put this crawl."""
        folder = self.data / plan.default_folder
        if not self._holds(folder / database.FILE_NAME):
            raise BadRequest("This site's folder is a link that leads out of the service's data folder.")
        return folder

    def folders(self) -> Iterator[Path]:
        for directory, below, files in os.walk(self.data):
            below.sort()
            if database.FILE_NAME in files and self._holds(Path(directory, database.FILE_NAME)):
                yield Path(directory)

    def histories(self) -> Iterator[list[StoredCrawl]]:
        """Each readable folder's crawls, oldest first. They are open until the next folder's are taken."""
        for folder in self.folders():
            with suppress(CrawlError), open_history(folder) as crawls:
                yield crawls

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.data)
