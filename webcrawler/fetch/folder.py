"""Answering requests from a folder of files, as a static host would."""

import mimetypes
import os
from collections.abc import Iterable, Iterator
from io import FileIO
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
# The built-in table alone, so that every machine answers alike.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".xhtml": "application/xhtml+xml",
    ".webp": "image/webp",
    ".avif": "image/avif",
}
_READ_TYPES = media.READABLE_TYPES | {"text/xml", "application/xml", "text/css"}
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
        # In here a file or folder is its path below `root`, as text: a `Path` for each request is slow.
        self._listings: dict[str, dict[str, bool]] = {}

    def shown(self, text: str) -> str:
        """With paths in place of the URLs that are made up where there is no base URL."""
        return text.replace(PLACEHOLDER_ORIGIN, "")

    def page_urls(self) -> Iterator[str]:
        """Of every HTML file, each folder's index first. Raises CrawlError."""
        waiting = [("", frozenset[Path]())]
        while waiting:
            folder, above = waiting.pop()
            if (real := (self.root / folder).resolve()) in above:  # a symbolic link leads back here
                continue
            listing = self._listing(folder)
            for name in sorted(listing, key=lambda name: (name not in _INDEXES, name)):
                if listing[name]:
                    waiting.append((f"{folder}{name}/", above | {real}))
                elif is_page(name):
                    yield self.url_of(folder + name)

    def url_of(self, file: str) -> str:
        """`file` is its path below `root`."""
        folder = file[: file.rfind("/") + 1]
        path = folder if file == self._first_file(folder, _INDEXES) else file
        return can_ada.parse(self.base_url + quote(os.fsencode(path), _AS_IN_AN_HREF)).href

    def covers(self, url: str) -> bool:
        return f"{_address(url)}/".startswith(self.base_url)

    def file_of(self, url: str) -> Path | None:
        return self.root / file if (file := self._find(url)) else None

    def _find(self, url: str) -> str | None:
        if not self.covers(url):
            return None
        path = _address(url)[len(self.base_url) :]
        *names, last = [unquote(name, errors="surrogateescape") for name in path.split("/")]
        folder = ""
        for name in filter(None, names):
            if not self._listing(folder).get(name):
                return None
            folder += f"{name}/"
        return self._first_file(folder, (last, f"{last}.html") if last else _INDEXES)

    def answer(self, url: str, method: str) -> Fetched:
        """Raises CrawlError where a file cannot be read."""
        address = _address(url)
        if not self.base_url.startswith(f"{address}/") and (file := self._find(url)):
            if (own := self.url_of(file)) != url:
                return Fetched(url, self.alias_status, {b"Location": [own.encode()]}, b"")
            return self._file_answer(url, f"{self.root}/{file}", method)
        if not address.endswith("/") and self._find(f"{address}/"):
            return Fetched(url, 301, {b"Location": [f"{address}/{url[len(address) :]}".encode()]}, b"")
        return Fetched(url, 404, {}, b"")

    def _file_answer(self, url: str, file: str, method: str) -> Fetched:
        media_type = _TYPES.get(file[file.rfind(".") :].lower(), "application/octet-stream")
        may_name_urls = media_type in _READ_TYPES or media.is_script(media_type) or file.endswith(".xml.gz")
        try:
            body = _read(file) if may_name_urls and method == "GET" else b""
            size = len(body) or Path(file).stat().st_size
        except OSError as error:
            raise CrawlError(f"Cannot read {Path(file)}: {error.strerror}.") from None
        return Fetched(
            url, 200, {b"Content-Type": [media_type.encode()], b"Content-Length": [b"%d" % size]}, body
        )

    def _first_file(self, folder: str, names: Iterable[str]) -> str | None:
        listing = self._listing(folder)
        return next((folder + name for name in names if listing.get(name) is False), None)

    def _listing(self, folder: str) -> dict[str, bool]:
        """Whether each name is a folder. Only a listed name is ever opened, so no URL leads out of `root`."""
        if folder not in self._listings:
            try:
                with os.scandir(self.root / folder) as entries:
                    self._listings[folder] = {
                        each.name: each.is_dir() for each in filter(_is_served, entries)
                    }
            except OSError as error:
                raise CrawlError(f"Cannot read {self.root / folder}: {error.strerror}.") from None
        return self._listings[folder]


def _read(file: str) -> bytes:
    with FileIO(file) as opened:
        return opened.readall()


def _is_served(entry: os.DirEntry[str]) -> bool:
    """Pipes, devices and symbolic links that lead nowhere are not."""
    try:
        return entry.is_file() or entry.is_dir()
    except OSError:  # a link to itself
        return False


def is_page(name: str) -> bool:
    return name.lower().endswith(_PAGE_SUFFIXES)


def _address(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
