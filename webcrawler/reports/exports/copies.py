"""Copies of the whole site: a folder to browse, and web archives."""

from collections.abc import Iterator

from webcrawler.reports.exports.format import ZIP, Export, Format
from webcrawler.store.responses import has_assets


def _mirror(export: Export) -> Iterator[tuple[str, bytes]]:
    from webcrawler.reports.mirror import mirror_files

    _note_missing_assets(export)
    return mirror_files(export.crawl)


def _warc(export: Export) -> Iterator[bytes]:
    from webcrawler.reports.archive import warc

    _note_missing_assets(export)
    return warc(export.crawl)


def _wacz(export: Export) -> Iterator[bytes]:
    from webcrawler.reports.archive import wacz

    _note_missing_assets(export)
    return wacz(export.crawl)


def _note_missing_assets(export: Export) -> None:
    if not has_assets(export.crawl):
        export.note(
            "This crawl kept no styles, scripts or pictures. Crawl with -a files=all to have them too."
        )


FORMATS = [
    Format(
        name="mirror",
        title="Offline copy",
        help="the site as a folder that a browser opens with no network",
        position=200,
        file_name="mirror.zip",
        media_type=ZIP,
        write_folder=_mirror,
    ),
    Format(
        name="warc",
        title="Web archive (WARC)",
        help="every request and response, in the format of web archives",
        position=210,
        file_name="site.warc.gz",
        media_type="application/gzip",
        write=_warc,
    ),
    Format(
        name="wacz",
        title="Web archive (WACZ)",
        help="the WARC with an index and a list of pages, for ReplayWeb.page",
        position=220,
        file_name="site.wacz",
        media_type="application/wacz",
        write=_wacz,
    ),
]
