"""Writing a report to a file, a folder or a ZIP stream."""

import io
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from webcrawler.errors import CrawlError
from webcrawler.store.database import explained

if TYPE_CHECKING:
    from typing_extensions import Buffer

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


def write_folder(folder: Path, files: Iterable[tuple[str, bytes | None]], list_name: str) -> list[Path]:
    """Write `files`, each a relative path and its content, and return their paths. Raises CrawlError.

    The file `list_name` in the folder lists them, so that the next export can remove those that it no longer
    has, and no others. A file whose content is None stays as it is.
    """
    with explained("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
        root, listing = folder.resolve(), folder / list_name
        earlier = listing.read_text("utf-8", "replace").split("\n") if listing.exists() else []
        written: dict[str, Path] = {}
        unchanged: set[str] = set()
        # Each name is listed as it is written, so that an interrupted export leaves no stray file for good.
        with listing.open("a", encoding="utf-8") as listed:
            for name, content in files:
                if not (path := _inside(root, name)):
                    raise CrawlError(f"Cannot write {folder / name}: it leads out of {folder}.")
                if content is None:
                    unchanged.add(name)
                    continue
                print(name, file=listed)
                with explained("write", folder / name):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.unlink(missing_ok=True)  # it may be a link to a file elsewhere
                    path.write_bytes(content)
                written[name] = folder / name
        _remove_stale(root, set(earlier) - written.keys() - unchanged, written.values())
        _replace(listing, (f"{name}\n".encode() for name in [*written, *unchanged.intersection(earlier)]))
    return list(written.values())


def _inside(root: Path, name: str) -> Path | None:
    path = root / name
    return path if path.name != ".." and path.parent.resolve().is_relative_to(root) else None


def _remove_stale(root: Path, names: set[str], current: Iterable[Path]) -> None:
    stale = [path for name in names if (path := _inside(root, name)) and path.is_file()]
    # Where the file system ignores case, an old name may lead to a file that was just written.
    in_use = {path.stat().st_ino for path in current} if stale else set()
    for path in stale:
        if path.stat().st_ino not in in_use:
            path.unlink()
            with suppress(OSError):  # at the first folder that is not empty
                for parent in path.relative_to(root).parents[:-1]:
                    (root / parent).rmdir()


class _Pipe(io.RawIOBase):
    """Holds what is written until it is taken. It cannot seek, so ZipFile writes each byte once."""

    def __init__(self) -> None:
        self.held: list[bytes] = []

    def write(self, data: "Buffer") -> int:
        self.held.append(bytes(data))
        return len(self.held[-1])

    def take(self) -> bytes:
        taken, self.held = b"".join(self.held), []
        return taken


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """A ZIP file of `files`, each a relative path and its content, made as it is read."""
    return zipped_streams((name, [content]) for name, content in files)


def zipped_streams(files: Iterable[tuple[str, Iterable[bytes]]], *, compress: bool = True) -> Iterator[bytes]:
    """The same where each content comes in chunks, and may be of any size."""
    from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        for name, chunks in files:
            entry = ZipInfo(name, time.localtime()[:6])
            entry.compress_type, entry.external_attr = ZIP_DEFLATED if compress else ZIP_STORED, 0o644 << 16
            with archive.open(entry, "w", force_zip64=not isinstance(chunks, list)) as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield pipe.take()
    yield pipe.take()
