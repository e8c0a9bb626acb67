"""A crawl's exports, as files to download."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, StreamingResponse

from webcrawler.reports.audit.html import html_report
from webcrawler.reports.exports import FORMATS
from webcrawler.reports.exports.format import ZIP
from webcrawler.service.refusals import NotFound
from webcrawler.service.slow_reports import audit_of
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown

router = APIRouter(prefix="/ui")

_BYTES_AT_ONCE = 1 << 18


@router.get("/downloads")
def downloads(crawl: Shown) -> HTMLResponse:
    return render("downloads.html", crawl=crawl, formats=FORMATS)


@router.get("/download")
def download(crawl: Shown, format: str, folder: bool = False) -> StreamingResponse:
    if not (export := FORMATS.get(format)):
        raise NotFound("There is no such format.")
    if folder and export.write_folder:
        return attachment(f"{export.name}.zip", ZIP, export.zipped_folder(crawl.stored))
    return attachment(export.file_name, export.media_type, export.stream(crawl.stored))


@router.get("/audit.html")
def audit_report(crawl: Shown) -> StreamingResponse:
    """A file to save. It has a script of its own, so it is never a page of this origin."""
    report = html_report(crawl.stored, audit_of(crawl.stored))
    return attachment("audit.html", "application/octet-stream", report)


@router.get("/audit.json")
def audit_json(crawl: Shown) -> StreamingResponse:
    return attachment("audit.json", "application/json", audit_of(crawl.stored).as_json())


def attachment(file_name: str, media_type: str, chunks: Iterable[bytes]) -> StreamingResponse:
    if media_type.startswith("text/csv"):
        chunks = chain([BOM_UTF8], chunks)  # without it, Excel takes the file for the system's old encoding
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingResponse(_gathered(chunks), media_type=media_type, headers=headers)


def _gathered(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """An export yields a line at a time, and each chunk that is sent costs a change of threads."""
    gathered = bytearray()
    for chunk in chunks:
        gathered += chunk
        if len(gathered) >= _BYTES_AT_ONCE:
            yield bytes(gathered)
            gathered.clear()
    yield bytes(gathered)
