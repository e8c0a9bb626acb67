"""Answering requests from a folder of files, as a static host would."""

import mimetypes
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import can_ada

from webcrawler.errors import CrawlError
from webcrawler.records import Fetched
from webcrawler.web import media

#: Where a folder is served without a base URL. The name is reserved, so no real link has it.
PLACEHOLDER_ORIGIN = "https://folder.invalid"

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
_INDEXES = ("index.html", "index.htm")
_TYPES = mimetypes.MimeTypes()  # the built-in table alone, so that every machine answers alike
for _suffix, _type in {
    ".xhtml": "application/xhtml+xml",
    ".webp": "image/webp",
    ".avif": "image/avif",
}.items():
    _TYPES.add_type(_type, _suffix)
_READ_TYPES = media.READABLE_TYPES | {"text/xml", "application/xml"}
_AS_IN_AN_HREF = "/!$&'()*+,:;=@[]|~"


class StaticFolder:
    """A file has one URL of its own. Its other names, such as `/about` for `about.html`, redirect there.

    Names must match in case, as on most hosts, even where this machine's disk does not care.
    """

    #: Of those redirects, which tells them from the one that a host makes too: to a folder's slash.
    alias_status = 308

    def __init__(self, root: Path, base_url: str | None = None) -> None:
        self.root = root
        self.base_url = base_url or f"{PLACEHOLDER_ORIGIN}/"
        self._listings: dict[Path, dict[str, bool]] = {}

    def url_of(self, file: Path) -> str:
        names = file.relative_to(self.root).parts
        path = "/".join([*names[:-1], "" if file == self._index(file.parent) else names[-1]])
        return can_ada.parse(self.base_url + quote(os.fsencode(path), _AS_IN_AN_HREF)).href

    def shown(self, text: str) -> str:
        """With paths in place of the URLs that are made up where there is no base URL."""
        return text.replace(PLACEHOLDER_ORIGIN, "")

    def pages(self) -> Iterator[Path]:
        """Every HTML file, each folder's index first. Raises CrawlError."""
        waiting = [(self.root, frozenset[Path]())]
        while waiting:
            folder, above = waiting.pop()
            if (real := folder.resolve()) in above:  # a symbolic link leads back here
                continue
            listing = self._listing(folder)
            for name in sorted(listing, key=lambda name: (name not in _INDEXES, name)):
                if listing[name]:
                    waiting.append((folder / name, above | {real}))
                elif is_page(folder / name):
                    yield folder / name

    def covers(self, url: str) -> bool:
        return f"{_address(url)}/".startswith(self.base_url)

    def file_of(self, url: str) -> Path | None:
        if not self.covers(url):
            return None
        *names, last = (unquote(name, errors="surrogateescape") for name in self._path(url).split("/"))
        folder = self.root
        for name in filter(None, names):
            if not self._listing(folder).get(name):
                return None
            folder /= name
        if not last:
            return self._index(folder)
        listing = self._listing(folder)
        return next((folder / name for name in (last, f"{last}.html") if listing.get(name) is False), None)

    def answer(self, url: str, method: str) -> Fetched:
        """Raises CrawlError where a file cannot be read."""
        address = _address(url)
        if not self.base_url.startswith(f"{address}/") and (file := self.file_of(url)):
            if (own := self.url_of(file)) != url:
                return Fetched(url, self.alias_status, {b"Location": [own.encode()]}, b"")
            return self._file_answer(url, file, method)
        if not address.endswith("/") and self.file_of(f"{address}/"):
            return Fetched(url, 301, {b"Location": [f"{address}/{url[len(address) :]}".encode()]}, b"")
        return Fetched(url, 404, {}, b"")

    def _file_answer(self, url: str, file: Path, method: str) -> Fetched:
        media_type, coding = _TYPES.guess_type(f"file{file.suffix}")
        is_read = method == "GET" and (media_type in _READ_TYPES or file.name.endswith(".xml.gz"))
        try:
            size, body = file.stat().st_size, file.read_bytes() if is_read else b""
        except OSError as error:
            raise CrawlError(f"Cannot read {file}: {error.strerror}.") from None
        media_type = media_type if media_type and not coding else "application/octet-stream"
        return Fetched(
            url, 200, {b"Content-Type": [media_type.encode()], b"Content-Length": [b"%d" % size]}, body
        )

    def _path(self, url: str) -> str:
        return _address(url)[len(self.base_url) :]

    def _index(self, folder: Path) -> Path | None:
        return next((folder / name for name in _INDEXES if self._listing(folder).get(name) is False), None)

    def _listing(self, folder: Path) -> dict[str, bool]:
        """Whether each name is a folder. Only a listed name is ever opened, so no URL leads out of `root`."""
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    found = [(entry.name, Path(entry)) for entry in entries]
                # Dangling links, pipes and devices are left out.
                listing = {name: path.is_dir() for name, path in found if path.is_file() or path.is_dir()}
                self._listings[folder] = listing
            except OSError as error:
                raise CrawlError(f"Cannot read {folder}: {error.strerror}.") from None
        return self._listings[folder]


def is_page(file: Path) -> bool:
    return file.suffix.lower() in _PAGE_SUFFIXES


def _address(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
