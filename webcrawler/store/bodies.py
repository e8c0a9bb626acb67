"""The form in which bodies are stored: one Zstandard frame each."""

import sqlite3
import sys

from xxhash import xxh3_128_digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class DamagedBodyError(sqlite3.DatabaseError):
    """Damage to a file that SQLite cannot see, to be told like the damage that it can."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class Packer:
    """Compresses bodies. It keeps its working memory between them, so one serves one thread."""

    def __init__(self) -> None:
        self._compressor = zstd.ZstdCompressor(level=1)

    def pack(self, body: bytes) -> bytes:
        return self._compressor.compress(body, zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(packed: bytes) -> bytes:
    try:
        return zstd.ZstdDecompressor().decompress(packed)
    except zstd.ZstdError as error:
        raise DamagedBodyError("a page that it holds is damaged") from error


def digest(body: bytes) -> bytes:
    return xxh3_128_digest(body)
