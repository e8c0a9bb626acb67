"""The form in which bodies are stored: one Zstandard frame each."""

import sys

from xxhash import xxh3_128_digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Packer:
    """Compresses bodies. It keeps its working memory between them, so one serves one thread."""

    def __init__(self) -> None:
        self._compressor = zstd.ZstdCompressor(level=1)

    def pack(self, body: bytes) -> bytes:
        return self._compressor.compress(body, zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(packed: bytes) -> bytes:
    return zstd.ZstdDecompressor().decompress(packed)


def digest(body: bytes) -> bytes:
    return xxh3_128_digest(body)
