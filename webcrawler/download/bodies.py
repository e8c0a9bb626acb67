"""How much of a response's body is kept."""

from collections.abc import Mapping
from typing import Any

from scrapy.exceptions import DecompressionError, DownloadCancelledError

from webcrawler.download.codings import CODINGS, Decoder
from webcrawler.web import media
from webcrawler.web.heads import Head, list_items

MAX_UNREADABLE_BYTES = 64 * 1024

_MAX_CODINGS = 5
_ENOUGH_TO_SNIFF = 2048


class Body:
    """Collects a decoded body for as long as `wants_more`. Raises DownloadCancelledError past `max_size`.

    A large body that is neither HTML nor plain text is `dropped`, unless `meta` has `whole_body`, or has
    `body_prefix`, which keeps that many bytes of any body.
    """

    def __init__(self, head: Head, meta: Mapping[str, Any], max_size: int) -> None:
        self.content_type = b",".join(head.fields.get(b"Content-Type", ())).decode("latin-1")
        self.dropped = False
        self.wants_more = True
        self._pieces: list[bytes] = []
        self._size = self._wire_size = 0
        self._declared_size = head.length or 0
        self._max_size = max_size
        self._prefix: int | None = meta.get("body_prefix")
        self._media_type, _ = media.parse_content_type(self.content_type)
        self._may_drop = (
            self._prefix is None
            and self._media_type not in media.READABLE_TYPES
            and not meta.get("whole_body")
        )
        # Labels such as `none` and `utf-8` are common mistakes for no coding at all.
        codings = [name for name in list_items(head.fields, b"Content-Encoding") if name in CODINGS]
        if len(codings) > _MAX_CODINGS:
            raise DecompressionError(f"body is compressed {len(codings)} times over")
        self.decoders = [Decoder(name) for name in reversed(codings)]
        self._judge()

    @property
    def content(self) -> bytes:
        return b"" if self.dropped else b"".join(self._pieces)[: self._prefix]

    def add(self, data: bytes) -> None:
        self._wire_size += len(data)
        if self.decoders:
            *outer, innermost = self.decoders
            for decoder in outer:
                data = decoder.decode(data, self._max_size + 1)
                if len(data) > self._max_size:
                    raise self._too_large()
            data = innermost.decode(data, self._most_needed() - self._size)
        self._pieces.append(data)
        self._size += len(data)
        self._judge()

    def _most_needed(self) -> int:
        """The size at which this body's fate is certain."""
        if self._prefix is not None:
            return min(self._prefix, self._max_size + 1)
        if self._may_drop and self._media_type:
            return min(MAX_UNREADABLE_BYTES, self._max_size) + 1
        return self._max_size + 1

    def _judge(self) -> None:
        if self._prefix is not None:
            self.wants_more = max(self._size, self._wire_size - self._max_size) < self._most_needed()
            return
        size = max(self._size, self._wire_size, self._declared_size)
        if self._may_drop and size > min(MAX_UNREADABLE_BYTES, self._max_size):
            if not self._media_type and self._size < min(_ENOUGH_TO_SNIFF, self._max_size):
                return
            if media.media_type(self.content_type, self.content) not in media.READABLE_TYPES:
                self.dropped, self.wants_more = True, False
                return
            self._may_drop = False
        if size > self._max_size:
            raise self._too_large()

    def _too_large(self) -> DownloadCancelledError:
        mebibytes, rest = divmod(self._max_size, 1024 * 1024)
        limit = f"{self._max_size:,} bytes" if rest else f"{mebibytes} MiB"
        return DownloadCancelledError(f"body is over {limit} (DOWNLOAD_MAXSIZE)")
