"""Writing a report to a file."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from webcrawler.store.database import explained

_BUFFER_BYTES = 1 << 20


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Replace `path` whole or not at all. A device or a pipe is written to instead. Raises CrawlError."""
    with explained("write", path):
        if is_replaceable(path):
            _replace(Path(os.path.realpath(path)), chunks)
        else:
            with path.open("ab", buffering=_BUFFER_BYTES) as stream:
                stream.writelines(chunks)


def is_replaceable(path: Path) -> bool:
    """Whether `path` names an ordinary file, or nothing yet."""
    # /dev/stdout may lead to an ordinary file, but one that the shell holds open.
    is_descriptor = path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
    return not is_descriptor and (path.is_file() or not path.exists())


def _replace(path: Path, chunks: Iterable[bytes]) -> None:
    # A fixed name, so that the next attempt writes over what a killed one left.
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb", buffering=_BUFFER_BYTES) as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
