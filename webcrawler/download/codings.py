"""Undoes a Content-Encoding piece by piece, never producing much more than was asked for.

As in a browser, checksums go unchecked, and a stream that stops short or has garbage after its end
gives what it holds.
"""

import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple, Protocol

import brotli  # type: ignore[import-untyped]
from scrapy.exceptions import DecompressionError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_CHECKSUM, _GZIP_EXTRA, _GZIP_NAME, _GZIP_COMMENT = 2, 4, 8, 16


class _Stream(Protocol):
    """What the decompressors of zlib and zstd have in common."""

    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Brotli:
    eof = False
    unused_data = b""

    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        decoded: bytes = self._stream.process(data, output_buffer_limit=max_length)
        self.eof = self._stream.is_finished()
        return decoded


def _inflater() -> _Stream:
    return zlib.decompressobj(-zlib.MAX_WBITS)


def _gzip_header_size(start: bytes) -> int | None:
    """See RFC 1952, 2.3. zlib would read the header too, but then refuse a body for its checksum."""
    if not _GZIP_MAGIC.startswith(start[:2]):
        raise zlib.error("no gzip header")
    size = 10
    if len(start) < size:
        return None
    flags = start[3]
    if flags & _GZIP_EXTRA:
        size += 2 + int.from_bytes(start[size : size + 2], "little")
    for text in (_GZIP_NAME, _GZIP_COMMENT):
        if flags & text and not (size := start.find(0, size) + 1):
            return None
    return size + 2 if flags & _GZIP_CHECKSUM else size


def _zlib_header_size(start: bytes) -> int | None:
    """Servers send `deflate` both with the header of RFC 1950 and without."""
    if len(start) < 2:
        return None
    return 2 if start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0 else 0


class _Coding(NamedTuple):
    new_stream: Callable[[], _Stream]
    header_size: Callable[[bytes], int | None] = lambda start: 0
    """Of what comes before the stream; None until enough has arrived to tell."""
    trailer_size: int = 0
    sequel: bytes | None = None
    """How a further stream starts, where several may follow one another."""


_GZIP = _Coding(_inflater, _gzip_header_size, trailer_size=8, sequel=_GZIP_MAGIC)
CODINGS = {
    b"gzip": _GZIP,
    b"x-gzip": _GZIP,
    b"deflate": _Coding(_inflater, _zlib_header_size),
    b"br": _Coding(_Brotli),
    b"zstd": _Coding(zstd.ZstdDecompressor, sequel=b"\x28\xb5\x2f\xfd"),
}


class Decoder:
    def __init__(self, name: bytes) -> None:
        self._name = name
        self._coding = CODINGS[name]
        self._stream: _Stream | None = None
        self._pending = b""

    def decode(self, data: bytes, limit: int) -> bytes:
        """What `data` adds to the body. Once that is `limit` bytes or more, the decoder is spent."""
        self._pending += data
        pieces = []
        try:
            while limit > 0 and self._pending and (stream := self._open_stream()):
                pieces.append(stream.decompress(self._pending, limit))
                limit -= len(pieces[-1])
                self._pending = stream.unused_data if stream.eof else b""
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise DecompressionError(f"body is not the {self._name.decode()} it is declared to be") from error
        return b"".join(pieces)

    def _open_stream(self) -> _Stream | None:
        """The stream that the pending bytes belong to, if they are known to belong to one."""
        coding = self._coding
        if self._stream and self._stream.eof:
            if not coding.sequel or not self._pending.startswith(coding.sequel, coding.trailer_size):
                # Enough to tell a sequel whose start is still arriving from garbage.
                self._pending = self._pending[: coding.trailer_size + len(coding.sequel or b"")]
                return None
            self._stream, self._pending = None, self._pending[coding.trailer_size :]
        if self._stream is None:
            size = coding.header_size(self._pending)
            if size is None or size > len(self._pending):
                return None
            self._stream, self._pending = coding.new_stream(), self._pending[size:]
        return self._stream
