"""From the name that a model gives a crawl to its folder, which is always inside `--data`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from webcrawler.errors import CrawlError
from webcrawler.service.library import Library
from webcrawler.service.refusals import NotFound
from webcrawler.wording import listed

CrawlName = Annotated[str, Field(description="its name, as `crawl` and `list_crawls` give it")]


def folder_named(library: Library, name: str) -> Path:
    try:
        return without_links_out(library, library.folder_named(name))
    except NotFound:
        names = [library.name_of(folder) for folder in library.folders()]
        known = f"There are: {listed(names, 10)}." if names else "There is none yet: `crawl` makes one."
        raise CrawlError(f"No stored crawl is called {name}. {known}") from None


def without_links_out(library: Library, folder: Path) -> Path:
    """A search writes its index beside the crawl, and a crawl its results: through a link, anywhere."""
    for path in folder.glob("*"):
        if path.is_symlink() and not path.resolve().is_relative_to(library.data):
            raise CrawlError(f"{library.name_of(path)} is a link that leads out of the data folder.")
    return folder
