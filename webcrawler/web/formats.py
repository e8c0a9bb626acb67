"""The document formats that can be read as pages, and how to know a file for one."""

from urllib.parse import unquote

from webcrawler.web import urls

_OFFICE = "application/vnd.openxmlformats-officedocument"
#: The media type of each format, by its extension.
DOCUMENT_TYPES = {
    "pdf": "application/pdf",
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "pptx": f"{_OFFICE}.presentationml.presentation",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    "odt": "application/vnd.oasis.opendocument.text",
    "epub": "application/epub+zip",
}
_BY_TYPE = {media_type: name for name, media_type in DOCUMENT_TYPES.items()} | {"application/x-pdf": "pdf"}
FIRST_BYTES = (b"%PDF-", b"PK")
#: What servers call any file that they offer for download.
ANY_FILE = frozenset(
    {None, "binary/octet-stream"}
    | {f"application/{name}" for name in ("octet-stream", "download", "force-download", "x-download")}
)
# A part that only this format's ZIP file has, or the declaration at its start.
_MARKS = {
    "odt": b"mimetypeapplication/vnd.oasis.opendocument.text",
    "epub": b"mimetypeapplication/epub+zip",
    "docx": b"word/document.xml",
    "pptx": b"ppt/presentation.xml",
    "xlsx": b"xl/workbook.xml",
}


def file_name(url: str) -> str:
    return unquote(urls.target(url).partition("?")[0].rpartition("/")[2])


def format_by_extension(url: str) -> str | None:
    _, dot, extension = file_name(url).lower().rpartition(".")
    return extension if dot and extension in DOCUMENT_TYPES else None


def is_named_a_document(url: str, media_type: str | None) -> bool:
    return media_type in _BY_TYPE or format_by_extension(url) is not None


def document_format(url: str, media_type: str | None, body: bytes) -> str | None:
    """The format that the body shows, or else that the response claims, as a damaged file only does."""
    if body.startswith(b"%PDF-"):
        return "pdf"
    if media_type not in ANY_FILE and not is_named_a_document(url, media_type):
        return None
    if body.startswith(b"PK"):
        # A ZIP file lists its parts at its end, after any document that is embedded in it.
        listing = body[:100] + body[body.rfind(b"PK\x03\x04") :]
        if shown := next((name for name, mark in _MARKS.items() if mark in listing), None):
            return shown
    if media_type in ("text/html", "application/xhtml+xml", "text/plain") and not body.startswith(b"PK"):
        return None  # a page about the file, or one that asks to sign in
    return _BY_TYPE.get(media_type or "") or format_by_extension(url)
