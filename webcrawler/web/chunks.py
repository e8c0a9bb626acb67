"""Chunked transfer coding (RFC 9112, 7.1), read as leniently as a browser reads it."""

import re

_MAX_LINE_BYTES = 16 * 1024
_SIZE_LINE = re.compile(rb"([0-9a-fA-F]{1,15})[ \t]*(?:;.*)?", re.DOTALL)


class BadChunkError(ValueError):
    """The rest of the body cannot be found."""


class ChunkDecoder:
    """Takes bare line feeds, and any extensions and trailers, which it skips."""

    def __init__(self) -> None:
        self.finished = False
        self.unread = b""
        self._left_in_chunk = 0
        self._in_trailers = False

    def read(self, data: bytes) -> bytes:
        """The body bytes in `data`."""
        data, at = self.unread + data, 0
        pieces = []
        while at < len(data) and not self.finished:
            if self._left_in_chunk:
                pieces.append(data[at : at + self._left_in_chunk])
                at += len(pieces[-1])
                self._left_in_chunk -= len(pieces[-1])
            elif (end := data.find(b"\n", at)) >= 0:
                self._read_line(data[at:end].removesuffix(b"\r"))
                at = end + 1
            elif len(data) - at > _MAX_LINE_BYTES:
                raise BadChunkError
            else:
                break
        self.unread = data[at:]
        return b"".join(pieces)

    @property
    def is_between_chunks(self) -> bool:
        return not (self._left_in_chunk or self.unread.strip(b"0\r"))

    def _read_line(self, line: bytes) -> None:
        if self._in_trailers:
            self.finished = not line
        elif size := _SIZE_LINE.fullmatch(line):
            self._left_in_chunk = int(size[1], 16)
            self._in_trailers = not self._left_in_chunk
        elif line:
            raise BadChunkError
