"""The form in which bodies are stored: one Zstandard frame each."""

import sqlite3
import threading

import zstandard
from xxhash import xxh3_128_digest


class DamagedBodyError(sqlite3.DatabaseError):
    """Damage to a file that SQLite cannot see, to be told like the damage that it can."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class _Contexts(threading.local):
    """Making one takes longer than a small page does, and the standard library's cannot be used twice."""

    def __init__(self) -> None:
        self.compressor, self.decompressor = zstandard.ZstdCompressor(level=1), zstandard.ZstdDecompressor()


_CONTEXTS = _Contexts()


def pack(body: bytes) -> bytes:
    # A copy, since the library's own bytes keep as much memory as the body took.
    return bytes(memoryview(_CONTEXTS.compressor.compress(body)))


def unpack(packed: bytes) -> bytes:
    try:
        return _CONTEXTS.decompressor.decompress(packed)
    except (zstandard.ZstdError, MemoryError) as error:  # a damaged header may name any size
        raise DamagedBodyError("a page that it holds is damaged") from error


def digest(body: bytes) -> bytes:
    return xxh3_128_digest(body)
