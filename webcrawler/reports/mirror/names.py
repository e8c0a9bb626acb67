"""A file name for each URL of a mirror: close to the URL, distinct, and safe on any file system."""

import mimetypes
import re
import unicodedata
from collections.abc import Mapping
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from webcrawler.web import urls
from webcrawler.web.formats import DOCUMENT_TYPES

# In bytes. File systems allow 255 to a name, and Windows 260 to a whole path with the mirror's folder.
_LONGEST_NAME = 80
_LONGEST_FOLDER = 110
_UNSAFE = re.compile(r"[^\w.,=+@() -]|^[. ]|[. ]$")
_DEVICE = re.compile(r"^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))", re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z0-9]{1,11}$")
_OPENED_AS_PAGES = (".html", ".htm", ".xhtml", ".shtml")
# Python's own table, which is the same on every machine, and what it lacks.
_TYPES = mimetypes.MimeTypes()
_EXTENSIONS = {media_type: f".{name}" for name, media_type in DOCUMENT_TYPES.items()} | {
    "application/javascript": ".js",
    "application/x-javascript": ".js",
    "text/javascript": ".js",
    "text/markdown": ".md",
    "application/xml": ".xml",
    "image/webp": ".webp",
    "font/woff": ".woff",
    "font/woff2": ".woff2",
}
# From a disk, a browser knows these by their extension alone.
_NEED_THEIR_EXTENSION = frozenset({".html", ".css", ".js", ".svg", *(f".{name}" for name in DOCUMENT_TYPES)})


def file_names(media_types: Mapping[str, str | None]) -> dict[str, str]:
    """Each URL's path in the mirror, with `/` between its parts."""
    taken = {"index.html"}  # in one letter case; the mirror's own front page is among them
    folders: dict[tuple[str, str], str] = {}

    def claim(folder: str, stem: str, extension: str, source: str) -> str:
        """A name that is too long or taken ends in a hash of what it stands for."""
        path, attempt = f"{folder}{stem}{extension}", 0
        while len(path.encode()) - len(folder.encode()) > _LONGEST_NAME or _folded(path) in taken:
            short = stem.encode()[: _LONGEST_NAME - 24].decode(errors="ignore")
            path = f"{folder}{short}~{xxh3_64_hexdigest(source.encode(), attempt)[:8]}{extension}"
            attempt += 1
        taken.add(_folded(path))
        return path

    def folder_of(url: str) -> str:
        host, port = urls.host_and_port(url)
        folder = ""
        for segment in f"{host}_{port}" if port else host, *_segments(url)[:-1]:
            if len((folder + _safe(segment)[:_LONGEST_NAME]).encode()) > _LONGEST_FOLDER and folder:
                break
            if (folder, segment) not in folders:
                folders[folder, segment] = claim(folder, _safe(segment), "", segment) + "/"
            folder = folders[folder, segment]
        return folder

    places = {url: folder_of(url) for url in sorted(media_types)}
    wishes = {url: _wished_name(url, media_type) for url, media_type in media_types.items()}
    # A file that can keep its name goes first, since scripts work such names out.
    in_turn = sorted(places, key=lambda url: not url.endswith("/" + "".join(wishes[url])))
    return {url: claim(places[url], *wishes[url], url) for url in in_turn}


def _segments(url: str) -> list[str]:
    return urls.target(url).partition("?")[0].split("/")[1:]


def _wished_name(url: str, media_type: str | None) -> tuple[str, str]:
    """The stem, with any query and route, and an extension that suits the type."""
    name = _safe(_segments(url)[-1] or "index")
    own = match[0] if (match := _EXTENSION.search(name)) else ""
    suited = _EXTENSIONS.get(media_type or "") or _TYPES.guess_extension(media_type or "") or ".bin"
    if suited == ".md":  # a page's Markdown takes the page's name
        name, extension = name.removesuffix(own) if own.lower() in _OPENED_AS_PAGES else name, suited
    elif own.lower() == suited or (own.lower(), suited) in ((".htm", ".html"), (".mjs", ".js")):
        extension = own
    elif suited in _NEED_THEIR_EXTENSION or not own or own.lower() in _OPENED_AS_PAGES:
        extension = suited
    else:
        extension = own
    _, has_query, query = urls.target(url).partition("?")
    rest = f"@{_safe(query + urls.route(url))}" if has_query or urls.route(url) else ""
    return name.removesuffix(extension) + rest, extension


def _safe(segment: str) -> str:
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", unquote(segment)))
    return _DEVICE.sub("_", name) or "_"


def _folded(path: str) -> str:
    """Paths that are the same here are one file on Windows or macOS."""
    return unicodedata.normalize("NFKD", path).upper().casefold()
