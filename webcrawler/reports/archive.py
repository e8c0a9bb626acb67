"""A crawl as a web archive: WARC 1.1, and WACZ 1.1.1, which is a ZIP file of that with its index."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from importlib.metadata import version
from string import punctuation
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes

import orjson
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webcrawler.reports.files import zipped_streams
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.responses import StoredResponse, read_body, responses
from webcrawler.web import media, urls
from webcrawler.web.heads import header_texts

_WARC_NAME = "data.warc.gz"
_SECRET_HEADER = re.compile(r"cookie|authorization|authentication|token|secret|session|api-?key", re.I)
# They describe the bytes on the wire, and the store has the body decoded.
_OF_THE_TRANSFER = ("Content-Encoding", "Transfer-Encoding")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class _Record(NamedTuple):
    data: bytes  # one gzip member
    replays: StoredResponse | None = None
    digest: str = ""


def warc(crawl: StoredCrawl) -> Iterator[bytes]:
    return (record.data for record in _records(crawl))


def _records(crawl: StoredCrawl) -> Iterator[_Record]:
    about = {
        "software": _software(),
        "format": "WARC File Format 1.1",
        "description": "Bodies are decoded. Requests are reconstructed, without credentials and cookies.",
    }
    yield _Record(_written(_writer(io.BytesIO()).create_warcinfo_record("", about)))
    for response in responses(crawl):
        yield from _records_of(crawl, response)


def _records_of(crawl: StoredCrawl, response: StoredResponse) -> Iterator[_Record]:
    url, builder = response.url.partition("#")[0], _writer(io.BytesIO())

    def build(kind: str, body: bytes, fields: dict[str, str], **more: Any) -> Any:
        fields = {"WARC-Date": response.fetched_at, **fields}
        uri = response.url if kind == "conversion" else url
        return builder.create_warc_record(
            uri, kind, io.BytesIO(body), len(body), warc_headers_dict=fields, **more
        )

    beside = {}
    # A crawl from before format 2 has a rendered page only as it was rendered.
    body_id = response.body_id or response.page_body_id
    if response.status:
        body = read_body(crawl, body_id) if body_id else b""
        is_whole = (
            body_id or response.fields.get(b"Content-Length") == [b"0"] or response.status in (204, 304)
        )
        fields = {} if is_whole else {"WARC-Truncated": "unspecified"}
        answer = build("response", body, fields, http_headers=_response_head(response, len(body)))
        yield _Record(_written(answer), response, answer.rec_headers["WARC-Payload-Digest"])
        beside = {"WARC-Concurrent-To": answer.rec_headers["WARC-Record-ID"]}
    yield _Record(_written(build("request", b"", beside, http_headers=_request_head(url))))
    if response.error:
        error = f"error: {' '.join(response.error.split())}\r\n".encode(errors="replace")
        yield _Record(_written(build("metadata", error, beside)))
    if response.rendered and response.page_body_id and response.served_body_id:
        fields = {"WARC-Refers-To": beside["WARC-Concurrent-To"]}
        shown = read_body(crawl, response.page_body_id)
        yield _Record(
            _written(build("conversion", shown, fields, warc_content_type="text/html; charset=utf-8"))
        )


def _response_head(response: StoredResponse, length: int) -> StatusAndHeaders:
    fields, headers = response.fields, []
    for raw_name in fields:
        name = raw_name.decode("latin-1")
        for value in [] if _SECRET_HEADER.search(name) else header_texts(fields, raw_name):
            is_untrue = name in _OF_THE_TRANSFER or (name == "Content-Length" and value != str(length))
            headers.append((f"X-Archive-Orig-{name}" if is_untrue else name, value))
    if ("Content-Length", str(length)) not in headers:
        headers.append(("Content-Length", str(length)))
    # Replay tools read no other version, whichever the server spoke.
    line = f"{response.status} {_PHRASES.get(response.status or 0, 'Unknown')}"
    return StatusAndHeaders(line, headers, protocol="HTTP/1.1")


def _request_head(url: str) -> StatusAndHeaders:
    host = urls.origin(url).partition("//")[2]
    return StatusAndHeaders(f"GET {urls.target(url)} HTTP/1.1", [("Host", host)], is_http_request=True)


def _writer(file: io.BytesIO) -> WARCWriter:
    return WARCWriter(file, warc_version="1.1")


def _written(record: Any) -> bytes:
    _writer(file := io.BytesIO()).write_record(record)
    return file.getvalue()


def _software() -> str:
    return f"webcrawler {version('webcrawler')}"


def wacz(crawl: StoredCrawl) -> Iterator[bytes]:
    index: list[bytes] = []
    pages = [_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"})]
    resources: list[dict[str, object]] = []

    def archive() -> Iterator[bytes]:
        offset = 0
        for record in _records(crawl):
            if response := record.replays:
                index.append(_index_line(record, response, offset))
                if response.page_body_id and not response.redirect:
                    title = response.title or response.url
                    page = {
                        "id": str(len(pages)),
                        "url": response.url,
                        "ts": response.fetched_at,
                        "title": title,
                    }
                    pages.append(_line(page))
            offset += len(record.data)
            yield record.data

    def listed(path: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
            yield chunk
        name = path.rpartition("/")[2]
        resources.append({"name": name, "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": size})

    def parts() -> Iterator[tuple[str, Iterable[bytes]]]:
        yield (path := f"archive/{_WARC_NAME}"), listed(path, archive())
        yield (path := "indexes/index.cdx"), listed(path, sorted(index))
        yield (path := "pages/pages.jsonl"), listed(path, pages)
        package = _line(
            {
                "profile": "data-package",
                "wacz_version": "1.1.1",
                "title": crawl.url(next(crawl.start_ids())),
                "created": crawl.finished_at or crawl.started_at,
                "software": _software(),
                "resources": resources,
            }
        )
        yield "datapackage.json", [package]
        digest = f"sha256:{hashlib.sha256(package).hexdigest()}"
        yield "datapackage-digest.json", [_line({"path": "datapackage.json", "hash": digest})]

    # A reader fetches records by their offset, so the archive must not be compressed again.
    return zipped_streams(parts(), compress=False)


def _index_line(record: _Record, response: StoredResponse, offset: int) -> bytes:
    """A line of CDXJ."""
    url = response.url.partition("#")[0]
    place = {
        "url": url,
        "mime": media.parse_content_type(response.content_type)[0] or "unk",
        "status": str(response.status),
        "digest": record.digest,
        "length": str(len(record.data)),
        "offset": str(offset),
        "filename": _WARC_NAME,
    }
    return f"{_index_key(url)} {re.sub('[^0-9]', '', response.fetched_at)[:14]} ".encode() + _line(place)


def _index_key(url: str) -> str:
    """The form in which pywb looks a URL up (SURT): `com,example)/a?b=1&c=2`."""
    host, port = urls.host_and_port(url)
    path, _, query = map(_least_escaped, urls.target(url).partition("?"))
    labels = ",".join(reversed(re.sub(r"^www\d*\.", "", host).split(".")))
    ordered = "?" + "&".join(sorted(query.split("&"), key=lambda each: each.split("=", 1))) if query else ""
    return f"{labels}{f':{port}' if port else ''})/{re.sub('/+', '/', path).strip('/')}{ordered}"


def _least_escaped(text: str) -> str:
    raw = text.encode()
    while (plain := unquote_to_bytes(raw)) != raw:
        raw = plain
    return quote(raw, safe=punctuation.replace("#", "").replace("%", "")).lower()


def _line(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
