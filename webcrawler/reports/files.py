"""Writing a report to a file."""

import os
from collections.abc import Iterable
from pathlib import Path

from webcrawler.store.database import explained


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Replace `path` whole or not at all. Raises CrawlError."""
    # A fixed name, so that the next attempt writes over what a killed one left.
    partial = path.with_name(f".{path.name}.partial")
    with explained("write", path):
        try:
            with partial.open("wb", buffering=1 << 20) as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
