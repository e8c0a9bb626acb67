"""The title and markup of the documents that are ZIP files of XML: DOCX, PPTX, XLSX, ODT and EPUB."""

import io
import posixpath
from collections.abc import Iterator
from html import escape
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

import office_oxide
from lxml import etree

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.web import document

_MOST_UNPACKED = 256 << 20
_TITLE = ".//{http://purl.org/dc/elements/1.1/}title"
# Office wraps an encrypted file in its older container, where names are in UTF-16.
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")
_ODT_TAGS = {
    "p": "p",
    "list": "ul",
    "list-item": "li",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
}
_ODT_SPACES = frozenset({"s", "tab", "line-break"})
_ODT_UNSHOWN = frozenset({"tracked-changes", "annotation", "binary-data", "note-citation"})


def read(body: bytes, format: str) -> tuple[str, str]:
    if not body.startswith(b"PK") and _ENCRYPTED_OFFICE in body:
        raise _encrypted()
    archive = ZipFile(io.BytesIO(body))
    if any(part.flag_bits & 1 for part in archive.infolist()):
        raise _encrypted()
    if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED:
        raise FetchError(ErrorCode.UNREADABLE, f"the document unpacks to over {_MOST_UNPACKED >> 20} MiB")
    if format == "odt":
        return _read_odt(archive)
    if format == "epub":
        return _read_epub(archive)
    markup = office_oxide.Document.from_bytes(body, format).to_html()  # type: ignore[arg-type]
    return _title_in(archive, "docProps/core.xml"), markup


def _encrypted() -> FetchError:
    return FetchError(ErrorCode.ENCRYPTED, "the document is encrypted")


def _xml(archive: ZipFile, name: str) -> Any:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(archive.read(name), parser)


def _title_in(archive: ZipFile, name: str) -> str:
    return _xml(archive, name).findtext(_TITLE, "") if name in archive.namelist() else ""


def _read_odt(archive: ZipFile) -> tuple[str, str]:
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise _encrypted()
    return _title_in(archive, "meta.xml"), "".join(_odt_markup(_xml(archive, "content.xml").find("{*}body")))


def _odt_markup(element: Any) -> Iterator[str]:
    name = element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
    if not name or name in _ODT_UNSHOWN:
        return
    attributes = {key.rpartition("}")[2]: value for key, value in element.items()}
    tag = opening = _ODT_TAGS.get(name, "span")
    if name == "h":
        tag = opening = f"h{min(int(attributes.get('outline-level', 1)), 6)}"
    elif name == "a":
        tag, opening = "a", f'a href="{escape(attributes.get("href", "#"))}"'
    yield f"<{opening}>{' ' if name in _ODT_SPACES else escape(element.text or '')}"
    for child in element:
        yield from _odt_markup(child)
        yield escape(child.tail or "")
    yield f"</{tag}>"


def _read_epub(archive: ZipFile) -> tuple[str, str]:
    path = _xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = _xml(archive, path)
    hrefs = {item.get("id"): unquote(item.get("href")) for item in package.iter("{*}item")}
    chapters = [
        posixpath.normpath(posixpath.join(posixpath.dirname(path), hrefs[each.get("idref")]))
        for each in package.iter("{*}itemref")
    ]
    if (locks := "META-INF/encryption.xml") in archive.namelist():  # it may list only fonts
        locked = {unquote(each.get("URI")) for each in _xml(archive, locks).iter("{*}CipherReference")}
        if locked.intersection(chapters):
            raise _encrypted()
    return package.findtext(_TITLE, ""), "".join(_chapter(archive.read(name)) for name in chapters)


def _chapter(markup: bytes) -> str:
    if not (body := document.parse(markup, "application/xhtml+xml").find("body")):
        return ""
    for link in body.select("a[href]:not([href*=':'])"):  # to another part of the book
        del link.attrs["href"]
    return f"<section>{body.inner_html}</section>"
