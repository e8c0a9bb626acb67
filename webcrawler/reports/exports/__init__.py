"""The formats that a crawl can be exported in.

To add one, put a module in this package with a list `FORMATS` of `Format`. The command, its help and the web
interface's downloads follow from that. Every export imports every such module, so each imports its heavy
libraries inside the function that needs them.
"""

import os
import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from webcrawler.errors import CrawlError
from webcrawler.reports.exports.format import Format
from webcrawler.reports.files import is_replaceable, write_atomically, write_folder
from webcrawler.store import database
from webcrawler.store.reader import StoredCrawl
from webcrawler.wording import counted


def _declared_formats() -> dict[str, Format]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    formats: list[Format] = [each for module in modules for each in getattr(module, "FORMATS", ())]
    return {each.name: each for each in sorted(formats, key=lambda each: (each.position, each.name))}


FORMATS = _declared_formats()


def save(
    crawl: StoredCrawl,
    name: str,
    output: str | Path,
    note: Callable[[str], None] = lambda line: None,
    **options: Any,
) -> list[Path]:
    """Export to `output`, and return the files written. Raises CrawlError.

    Where the format can be a file or a folder, it is a folder if `output` is one, or ends with a slash.
    """
    format, path = FORMATS[name], Path(output)
    export = format.export(crawl, note, **options)
    with database.explained("write", path):
        names_folder = str(output).endswith(("/", os.sep)) or path.is_dir()
        if format.write_folder and (names_folder or not format.write):
            if path.exists() and path.samefile(crawl.folder):
                raise CrawlError(f"{path} is the crawl's own folder. Choose another, such as {path / name}/.")
            written = write_folder(path, format.write_folder(export), f".webcrawler-{name}")
            note(f"Wrote {counted(len(written), 'file')} in {path}.")
            return written
        if names_folder:
            raise CrawlError(
                f"{name} is one file, and {output} is a folder. Try -o {path / format.file_name}."
            )
        if path.exists() and path.samefile(crawl.folder / database.FILE_NAME):
            raise CrawlError(f"{path} is the crawl itself. Choose another file.")
        assert format.write
        files = format.write_parts(export, path) if format.write_parts else {path: format.write(export)}
    for file, chunks in files.items():
        write_atomically(file, chunks)
    if len(files) > 1:
        note(f"Wrote the index {path} and {counted(len(files) - 1, 'part')} beside it.")
    elif is_replaceable(path):
        note(f"Wrote {path}.")
    return list(files)
