"""Asking only for what has changed since an earlier crawl."""

import hashlib
from collections.abc import Iterable

import orjson
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawler import meta
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.parts import Component, part
from webcrawler.records import Fetched
from webcrawler.responses import to_response
from webcrawler.store.records import Kind, StoredVersion
from webcrawler.store.writer import Writer
from webcrawler.web.heads import split_head

_STORED_KINDS = (Kind.PAGE, Kind.FILE)


class RevalidateMiddleware(Component):
    """Turns a 304 into the stored page or file, so that nothing after it can tell the difference.

    A page is revalidated only by a request of its own variant: one with the same credentials, and the same
    values of the headers that its `Vary` names.
    """

    def __init__(self, crawler: Crawler) -> None:
        store, credentials = part(crawler, Writer), part(crawler, Credentials)
        self._pages, self._has_earlier_crawls = store.pages, store.has_earlier_crawls
        self._files = store.checks
        # Scrapy's cache would keep a 304 as if it were the page.
        self._is_fresh = part(crawler, Options).fresh or crawler.settings.getbool("HTTPCACHE_ENABLED")
        # Variants are stored, so what goes into them has to be slow to guess at.
        self._key = (
            hashlib.pbkdf2_hmac("sha256", credentials.secret, b"variant", 200_000) if credentials else b""
        )

    def process_request(self, request: Request) -> None:
        if (
            not self._has_earlier_crawls
            or not (ticket := meta.ticket_of(request))
            or ticket.kind not in _STORED_KINDS
        ):
            return
        # A fresh crawl needs it too, to store an unchanged body once.
        table = self._pages if ticket.kind is Kind.PAGE else self._files
        stored = ticket.stored = ticket.stored or table.stored_version(ticket.id)
        if not stored or stored.rendered or self._is_fresh or stored.variant is None:
            return
        is_same = stored.variant == self._variant(request, stored.variant.encode().split()[1:])
        for name, value in (b"If-None-Match", stored.etag), (b"If-Modified-Since", stored.last_modified):
            if value and is_same:
                request.headers[name] = value
            else:  # a retry may have other cookies
                request.headers.pop(name, None)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (ticket := meta.ticket_of(request)) or ticket.kind not in _STORED_KINDS:
            return response
        if response.status == 304 and ticket.stored:
            response = self._stored_response(ticket.stored, request, response)
        elif encoding := response.headers.getlist(b"Content-Encoding"):  # another handler has left it on
            request.meta["content_encoding"] = b", ".join(encoding).decode("latin-1")
        vary = b",".join(response.headers.getlist(b"Vary")).lower().replace(b",", b" ").split()
        ticket.variant = self._variant(request, vary)
        return response

    def _variant(self, request: Request, vary: Iterable[bytes]) -> str:
        """A hash, and the names that went into it. It is empty for an anonymous page that does not vary."""
        names = [name for name in vary if name != b"accept-encoding" and name.isascii()]
        if not (names or self._key):
            return ""
        values = repr([request.id if name == b"*" else request.headers.getlist(name) for name in names])
        digest = hashlib.blake2b(values.encode(), digest_size=8, key=self._key).hexdigest()
        return " ".join([digest, *map(bytes.decode, names)])

    def _stored_response(self, stored: StoredVersion, request: Request, confirmation: Response) -> Response:
        if stored.head and (parts := split_head(stored.head)):
            headers = parts[0].fields
        else:  # format 1 kept no head
            kept = orjson.loads(stored.headers) | {
                "etag": [stored.etag],
                "last-modified": [stored.last_modified],
            }
            headers = {
                name.title().encode(): [v.encode() for v in values if v] for name, values in kept.items()
            }
        encoding = b", ".join(headers.pop(b"Content-Encoding", ()))
        request.meta["content_encoding"] = encoding.decode("latin-1") or None
        for name, values in dict.items(confirmation.headers):
            # The rest of a 304's headers are news, but these describe its own empty body.
            if name.title() not in (b"Content-Type", b"Content-Length", b"Content-Encoding"):
                headers[name.title()] = values
        body = self._pages.body(stored.served_body_id or stored.body_id)  # a document's is the file
        protocol = confirmation.protocol or "HTTP/1.1"
        return to_response(Fetched(confirmation.url, 200, headers, body, protocol, ("revalidated",)))
