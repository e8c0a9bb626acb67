"""Undoes a Content-Encoding, never producing much more than was asked for.

As in a browser, checksums go unchecked, and a stream that stops short or has garbage after its end
gives what it holds.
"""

import re
import sys
import zlib
from contextlib import suppress

import brotli  # type: ignore[import-untyped]

from webcrawler.errors import ErrorCode, FetchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CODINGS = (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd")

_MAX_STREAMS = 1000
_SEQUEL = {
    b"gzip": re.compile(rb".{8}(?=\x1f\x8b)", re.DOTALL),
    b"zstd": re.compile(rb"(?=\x28\xb5\x2f\xfd)"),
}


def decode(coding: bytes, data: bytes, limit: int) -> bytes:
    """`data` decompressed, or a start of it that has `limit` bytes or more."""
    coding, pieces = coding.removeprefix(b"x-"), []
    try:
        if coding == b"br":
            return _unbrotli(data, limit)
        for _ in range(_MAX_STREAMS):  # gzip and zstd streams may follow one another
            stream = zstd.ZstdDecompressor() if coding == b"zstd" else zlib.decompressobj(-zlib.MAX_WBITS)
            pieces.append(stream.decompress(memoryview(data)[_header_size(coding, data) :], limit))
            limit -= len(pieces[-1])
            if limit <= 0 or coding not in _SEQUEL or not (gap := _SEQUEL[coding].match(stream.unused_data)):
                return b"".join(pieces)
            data = stream.unused_data[gap.end() :]
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        message = f"body is not the {coding.decode()} it is declared to be"
        raise FetchError(ErrorCode.DECODING, message) from error
    raise FetchError(ErrorCode.DECODING, f"body has over {_MAX_STREAMS} {coding.decode()} streams")


def _unbrotli(data: bytes, limit: int) -> bytes:
    """brotli refuses input that goes on after the stream, so smaller and smaller steps find its end."""
    sound = 0
    for step in (len(data) + 1, 1024, 1):
        stream, body = brotli.Decompressor(), bytearray()
        with suppress(brotli.error):
            body += stream.process(data[:sound], output_buffer_limit=limit)
            while sound < len(data) and len(body) < limit and not stream.is_finished():
                body += stream.process(data[sound : sound + step], output_buffer_limit=limit - len(body))
                sound += step
            if body or sound >= len(data):  # one byte of plain text can pass for an empty stream
                return bytes(body)
    raise brotli.error


def _header_size(coding: bytes, data: bytes) -> int:
    """zlib would read a header too, but then refuse a body for its checksum."""
    if coding == b"zstd" or not data:
        return 0
    if coding == b"deflate":  # servers send it both with the header of RFC 1950 and without
        return 2 if data[0] & 0x0F == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0 else 0
    if not b"\x1f\x8b".startswith(data[:2]):
        raise zlib.error("no gzip header")
    # RFC 1952, 2.3: the flags announce a checksum (2), an extra field (4), a name (8) and a comment (16).
    flags = int.from_bytes(data[3:4])
    size = 12 + int.from_bytes(data[10:12], "little") if flags & 4 else 10
    for _ in range((flags & (8 | 16)).bit_count()):
        size = data.find(0, size) + 1 or len(data)
    return size + (flags & 2)
