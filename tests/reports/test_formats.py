import io
import zipfile

import pytest

from tests.reports.written import page, write_crawl
from webcrawler.errors import CrawlError
from webcrawler.reports.exports import FORMATS, save
from webcrawler.reports.exports.format import ZIP, Format, Option
from webcrawler.store.reader import open_crawl

NOTES = Format(
    name="notes",
    title="Notes",
    help="A file for each name",
    file_name="notes.zip",
    media_type=ZIP,
    options=(Option("names", "a file to write", "NAME", repeats=True),),
    write_folder=lambda export: [(name, name.encode()) for name in export.options["names"]],
)


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.setitem(FORMATS, "notes", NOTES)
    with open_crawl(write_crawl(tmp_path / "crawl", [page("/")])) as crawl:
        yield crawl


def test_a_folder_loses_the_files_that_the_last_export_wrote_and_no_others(crawl, tmp_path):
    out = tmp_path / "deep/out"
    save(crawl, "notes", out, names=["a", "old/b", "shared/c"])
    (out / "shared/mine").write_text("mine")
    assert save(crawl, "notes", out, names=["a", "d"]) == [out / "a", out / "d"]
    left = sorted(str(path.relative_to(out)) for path in out.rglob("*"))
    assert left == [".webcrawler-notes", "a", "d", "shared", "shared/mine"]


@pytest.mark.parametrize("name", ["../outside", "link/outside", "a/../../outside"])
def test_no_file_is_written_or_removed_outside_the_folder(crawl, tmp_path, name):
    (out := tmp_path / "out").mkdir()
    (out / "link").symlink_to(tmp_path)
    (tmp_path / "outside").write_text("mine")
    with pytest.raises(CrawlError, match="leads out of"):
        save(crawl, "notes", out, names=[name])
    (out / ".webcrawler-notes").write_text(name)
    save(crawl, "notes", out)
    assert (tmp_path / "outside").read_text() == "mine"


def test_a_folder_is_downloaded_as_a_zip_file(crawl):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(NOTES.stream(crawl, names=["a", "b/ü"]))))
    assert {name: archive.read(name).decode() for name in archive.namelist()} == {"a": "a", "b/ü": "b/ü"}


def test_mistakes_are_refused_with_their_cause(crawl, tmp_path):
    with pytest.raises(CrawlError, match="pages has no option --names"):
        FORMATS["pages"].stream(crawl, names=["a"])
    with pytest.raises(CrawlError, match="pages is one file"):
        save(crawl, "pages", f"{tmp_path}/new/")
    with pytest.raises(CrawlError, match="the crawl's own folder"):
        save(crawl, "notes", crawl.folder)
