"""A response's status line and header fields, read as leniently as a browser reads them."""

import re
from functools import lru_cache
from string import printable
from typing import NamedTuple
from urllib.parse import quote

Fields = dict[bytes, list[bytes]]

MAX_HEAD_BYTES = 256 * 1024

_STRAY_BYTES = 8
_END = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(
    rb".{0,%d}?HTTP(?:/(\d)(?:\.(\d))?)?[^ \r\n]*[ \t]*(\d{3})?" % _STRAY_BYTES, re.IGNORECASE | re.DOTALL
)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)")


class BadHeadError(ValueError):
    """Not even a browser would read this response."""


class Head(NamedTuple):
    status: int
    version: str
    fields: Fields
    """Raw values by name, in Title-Case."""
    length: int | None
    """The length of the body on the wire, where that is declared."""
    chunked: bool


def split_head(data: bytes) -> tuple[Head, bytes] | None:
    """The head that `data` starts with and the bytes after it, or None while it is incomplete."""
    status_line = _STATUS_LINE.match(data)
    if not status_line:
        if len(data) < _STRAY_BYTES + len(b"HTTP"):
            return None
        raise BadHeadError("the answer is not HTTP")
    end = _END.search(data, status_line.end(), MAX_HEAD_BYTES)
    if not end:
        if len(data) < MAX_HEAD_BYTES:
            return None
        raise BadHeadError(f"headers are over {MAX_HEAD_BYTES // 1024} KiB")

    major, minor, status = status_line.groups(b"")
    modern = (major, minor) >= (b"1", b"1")
    fields = _fields(data[status_line.end() : end.start()])
    chunked = modern and b"chunked" in list_items(fields, b"Transfer-Encoding")
    head = Head(
        int(status or 200),
        "HTTP/1.1" if modern else "HTTP/1.0",
        fields,
        None if chunked else _length(fields),
        chunked,
    )
    return head, data[end.end() :]


def content_type(fields: Fields) -> str:
    return b",".join(fields.get(b"Content-Type", ())).decode("latin-1")


def list_items(fields: Fields, name: bytes) -> list[bytes]:
    """The items of a comma-separated field, over all its lines, in lower case."""
    values = fields.get(name)
    return b",".join(values).lower().replace(b",", b" ").split() if values else []


def _fields(lines: bytes) -> Fields:
    """The first of `lines` is the rest of the status line. Lines that are no field are skipped."""
    if b"\0" in lines:
        raise BadHeadError("headers hold a NUL byte")
    if b"\n " in lines or b"\n\t" in lines:
        lines = _FOLD.sub(b" ", lines)
    fields: Fields = {}
    for line in lines.splitlines()[1:]:
        name, value = _field(line)
        if name in fields:
            fields[name].append(value)
        elif name:
            fields[name] = [value]
    return fields


@lru_cache(maxsize=128)  # a site sends mostly the same lines with every page
def _field(line: bytes) -> tuple[bytes, bytes]:
    """The name and value on `line`. The name is empty where that is no field."""
    match = _FIELD.fullmatch(line)
    return (match[1].title(), match[2].strip(b" \t")) if match else (b"", b"")


def _length(fields: Fields) -> int | None:
    lengths = set(list_items(fields, b"Content-Length"))
    if len(lengths) > 1:
        raise BadHeadError("Content-Length headers disagree")
    length = lengths.pop() if lengths else b""
    return int(length) if length.isdigit() and len(length) < 19 else None


def header_texts(fields: Fields, name: bytes) -> list[str]:
    """A field's values, with bytes beyond ASCII percent-encoded, as a browser reads a URL in a header."""
    return [each.decode() if each.isascii() else quote(each, safe=printable) for each in fields.get(name, ())]


def join_head(version: str, status: int, fields: Fields) -> bytes:
    """What `split_head` reads. Cookies are left out, since they may be a session's."""
    lines = [b"%b: %b" % (name, each) for name in fields if name != b"Set-Cookie" for each in fields[name]]
    return b"\r\n".join([b"%b %d" % (version.encode(), status), *lines, b"\r\n"])


def joined_values(head: bytes, name: bytes) -> list[bytes]:
    """One field's values in what `join_head` wrote, without reading the others."""
    return [rest.partition(b"\r\n")[0] for rest in head.split(b"\r\n%b: " % name)[1:]]


def referrer_policy(fields: Fields) -> str | None:
    return ",".join(header_texts(fields, b"Referrer-Policy"))[-200:] or None
