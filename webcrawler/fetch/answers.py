"""Puts a response together from the bytes that arrive, and decides how much of its body is kept."""

import asyncio
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from io import BytesIO
from pathlib import Path
from time import monotonic

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.budget import LARGE_BYTES, Budget
from webcrawler.fetch.codings import CODINGS, decode
from webcrawler.fetch.request import PROXY_REFUSAL, FetchRequest
from webcrawler.records import Fetched
from webcrawler.web import formats, media
from webcrawler.web.heads import Head, content_type, list_items, split_head

# Is shown the head and then each piece of the body, and stops the download by returning True.
Listener = Callable[[Head | bytes], bool]

MAX_UNREADABLE_BYTES = 64 * 1024

_MAX_CODINGS = 5
_MAX_INTERIM_HEADS = 100
_SHORT_STREAM_BYTES = 2 * 1024 * 1024
_ENOUGH_TO_SNIFF = 2048
_CLOSING_TAG = re.compile(rb"</(?:html|body|urlset|sitemapindex)>(?:\s|<!--(?:(?!-->).)*-->)*\Z", re.I | re.S)
_REDIRECTS = (301, 302, 303, 307, 308)
_SECONDS_FOR_REDIRECT_BODY = 1


class Answer:
    """One response, which takes bytes while it `wants_more`. Raises FetchError and BadHeadError."""

    head: Head | None = None
    ip_address: str | None = None
    flags: tuple[str, ...] = ()
    wants_more = True
    is_http2 = is_redirect = False
    size = _interim_heads = 0
    first_try_size: int | None = None
    _seconds_left: float | None = None
    _unread = b""

    def __init__(
        self, request: FetchRequest, listener: Listener | None, deadline: asyncio.Timeout, budget: Budget
    ) -> None:
        self.request, self._listener, self._deadline, self._budget = request, listener, deadline, budget
        self._max_size = request.max_size or sys.maxsize // 2
        self._buffer = BytesIO()

    def again(self) -> "Answer":
        """An empty answer, for a second try."""
        self._budget.end(self)
        self._restart_clock()
        second = Answer(self.request, self._listener, self._deadline, self._budget)
        second.first_try_size = self.size
        return second

    def add_head(self, data: bytes) -> bytes:
        """Returns what follows the head, once that is whole."""
        self._unread += data
        while parts := split_head(self._unread):
            head, self._unread = parts
            if not 100 <= head.status < 200:
                self._begin(head)
                return self._unread
            self._interim_heads += 1
            if self._interim_heads > _MAX_INTERIM_HEADS:
                raise FetchError(ErrorCode.NOT_HTTP, "only interim (1xx) answers came")
        return b""

    def _begin(self, head: Head) -> None:
        request, self._head_at = self.request, monotonic()
        if head.status == 407 and request.proxy and not request.url.startswith("https:"):
            raise FetchError(ErrorCode.PROXY, PROXY_REFUSAL)
        is_bodiless = request.method == "HEAD" or head.status in (204, 304)
        self.head = head._replace(length=0, chunked=False) if is_bodiless else head
        self.is_redirect = head.status in _REDIRECTS and b"Location" in head.fields
        if self.is_redirect and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_FOR_REDIRECT_BODY)
        # Labels such as `none` and `utf-8` are common mistakes for no coding at all.
        self._codings = [name for name in list_items(head.fields, b"Content-Encoding") if name in CODINGS]
        self._type = media.parse_content_type(content_type(head.fields))[0]
        self._may_drop = request.page_body_only and self._type not in media.READABLE_TYPES
        if self._may_drop and request.reads_documents:
            self._may_drop = not formats.is_named_a_document(request.url, self._type)
            self._type = None if self._type in formats.ANY_FILE else self._type  # its first bytes will tell
        if request.body_file:
            self._may_drop = False
            Path(request.body_file).write_bytes(b"")
        self._judge(head, self.head.length or 0)

    def add_body(self, data: bytes) -> None:
        if self.request.body_file:
            with Path(self.request.body_file).open("ab") as file:
                self.size += file.write(data)
        else:
            self.size += self._buffer.write(data)
        self._judge(data, max(self.size, (self.head and self.head.length) or 0))

    def wait_for_room(self) -> asyncio.Future[None] | None:
        """None where more of the body may be read. Otherwise its clock stops until the future is done."""
        if self.size <= LARGE_BYTES or self.request.body_file:
            return None
        if (turn := self._budget.ask(self, self.size)) and not self._deadline.expired():
            if end := self._deadline.when():
                self._seconds_left = end - turn.get_loop().time()
                self._deadline.reschedule(None)
        else:
            self._restart_clock()
        return turn

    def _restart_clock(self) -> None:
        if self._seconds_left is not None:
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._seconds_left)
            self._seconds_left = None

    def would_crowd_memory(self) -> bool:
        """libcurl takes in up to 10 MB of an HTTP/2 stream that waits, so few long ones may wait at once."""
        if self.size <= LARGE_BYTES or not self._budget.is_crowded(self) or self.request.body_file:
            return False
        return not (self.head and self.head.length and self.head.length < _SHORT_STREAM_BYTES)

    def unpacks_too_much(self) -> bool:
        """Whether decompressing the body would add a large one to a budget that is spent."""
        return (
            bool(self._codings and self._budget.is_spent) and len(self._decoded(LARGE_BYTES)) >= LARGE_BYTES
        )

    def lacks_only_last_chunk(self, *, is_between_chunks: bool = False) -> bool:
        """Whether a chunked body that broke off is whole all the same.

        It is if it ends with its closing tag. A page may leave that out, so one that ends with a whole chunk,
        at the same byte as on the first try, is kept too, as a browser keeps it. That one is flagged.
        """
        if not (self.head and self.head.chunked and self.size):
            return False
        with suppress(FetchError):
            if _CLOSING_TAG.search(self._decoded(self._max_size + 1)[-_ENOUGH_TO_SNIFF:]):
                return True
        if is_between_chunks and self.size == self.first_try_size and self._type in media.HTML_TYPES:
            self.flags = ("dataloss",)
        return "dataloss" in self.flags

    def excuse(self, error: TimeoutError | FetchError) -> None:
        """Raise `error` as a FetchError, unless what has arrived will do."""
        if isinstance(error, TimeoutError):
            what = "body not complete" if self.head else "no answer"
            error = FetchError(ErrorCode.TIMEOUT, f"{what} within {self.request.timeout:g} s")
        is_cut = self.head and error.code in (ErrorCode.TIMEOUT, ErrorCode.TRUNCATED)
        if is_cut and self.lacks_only_last_chunk():
            return
        if not (is_cut and (self.is_redirect or self.request.allow_dataloss)):
            raise error from None
        if not self.is_redirect:  # a browser does not wait for a redirect's body
            self.flags = ("dataloss",)

    def fetched(self, started: float, certificate: tuple[bytes, str] | tuple[()]) -> Fetched:
        assert self.head
        url, body, (status, version, fields, *_) = self.request.url, self._content(), self.head
        coding = (fields.get if self.request.body_file else fields.pop)(b"Content-Encoding", [])
        facts = self.ip_address, self._head_at - started, b", ".join(coding).decode("latin-1") or None
        version = "h2" if self.is_http2 else version
        return Fetched(url, status, fields, body, version, self.flags, *facts, *certificate)

    def _content(self) -> bytes:
        if "body_dropped" in self.flags or not self.size or self.request.body_file:
            return b""
        if (prefix := self.request.body_prefix) is not None:
            return self._decoded(min(prefix, self._max_size) + 1)[:prefix]
        is_unreadable = self._may_drop and not self._looks_readable()
        body = self._decoded((MAX_UNREADABLE_BYTES if is_unreadable else self._max_size) + 1)
        self._limit(len(body))
        return b"" if "body_dropped" in self.flags else body

    def _judge(self, news: Head | bytes, size: int) -> None:
        if self._listener and self._listener(news):
            self.flags, self.wants_more = ("download_stopped",), False
        elif (prefix := self.request.body_prefix) is not None:
            # Compression can make a body a little longer.
            enough = 2 * prefix + _ENOUGH_TO_SNIFF if prefix and self._codings else prefix
            self.wants_more = self.size < min(enough, self._max_size + 1)
        elif self._type or not self._may_drop or self.size >= min(_ENOUGH_TO_SNIFF, self._max_size):
            self._limit(size)

    def _limit(self, size: int) -> None:
        if self._may_drop and size > min(MAX_UNREADABLE_BYTES, self._max_size):
            self._may_drop = False
            if not self._looks_readable():
                self.flags, self.wants_more = ("body_dropped",), False
                return
        if size > self._max_size:
            mebibytes, rest = divmod(self._max_size, 1024 * 1024)
            limit = f"{self._max_size:,} bytes" if rest else f"{mebibytes} MiB"
            raise FetchError(ErrorCode.TOO_LARGE, f"body is over {limit} (DOWNLOAD_MAXSIZE)")

    def _looks_readable(self) -> bool:
        if self._type:
            return False
        start = self._decoded(_ENOUGH_TO_SNIFF)
        may_be_document = self.request.reads_documents and start.startswith(formats.FIRST_BYTES)
        return may_be_document or media.media_type("", start) in media.READABLE_TYPES

    def _decoded(self, limit: int) -> bytes:
        if len(self._codings) > _MAX_CODINGS:
            raise FetchError(ErrorCode.DECODING, f"body is compressed {len(self._codings)} times over")
        data = self._buffer.getvalue()
        for layer, coding in reversed(list(enumerate(self._codings))):
            with suppress(FetchError) if self.is_redirect else nullcontext():
                data = decode(coding, data, self._max_size + 1 if layer else limit)
            self._limit(len(data) if layer and len(data) > self._max_size else 0)
        return data
