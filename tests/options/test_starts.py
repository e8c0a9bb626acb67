from pathlib import Path

import pytest

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.options.starts import Starts

LISTED = ["http://a.test/caf%C3%A9", "https://b.test/?a=1,2"]


@pytest.fixture
def starts(tmp_path):
    def from_file(text, encoding="utf-8", name="list.txt", **arguments):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return Starts(Options.parse({"urls": tmp_path / name, **arguments}))

    return from_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "http://a.test/café\nb.test?a=1,2",
        "# tea\r\n\r\n  http://a.test/café \r\n\t# more\r\nb.test?a=1,2\xa0\r\n",
        "http://a.test/café\rb.test?a=1,2\r",
        '"http://a.test/café",,\n,,\n"b.test?a=1,2",,\n',
        "http://a.test/café\t\t\nb.test?a=1,2  # the shop\n",
    ],
)
def test_a_list_is_read_as_editors_and_spreadsheets_save_it(starts, text, encoding):
    assert list(starts(text, encoding).identities()) == LISTED


@pytest.mark.parametrize(
    "line",
    ["URL", "My list", "ftp://a.test/", "/about", "a.test/b\tTitle", "a.test/b http://a.test/c", "url,title"],
)
def test_a_line_that_is_not_one_url_is_named(starts, line):
    with pytest.raises(CrawlError, match=r"line 3 of .*list\.txt"):
        starts(f"a.test/a\n\n{line}\n")


def test_in_a_csv_file_a_bare_comma_parts_columns(starts):
    table = starts('http://a.test/café,,\n"b.test?a=1,2",,\n', name="list.CSV")
    assert list(table.identities()) == LISTED
    with pytest.raises(CrawlError, match=r"line 1 .* more than one column"):
        starts("a.test/a;Remarks\n", name="list.csv")


def test_an_empty_list_is_refused(starts):
    with pytest.raises(CrawlError, match="lists no URL"):
        starts("# nothing yet\n")


def test_root_url_comes_before_the_list_and_no_password_is_public(starts):
    both = starts("me:pw@b.test/?utm_id=1", root_url="a.test")
    assert list(both.identities()) == ["https://a.test/", "https://b.test/"]
    assert both.public_origins == ["https://a.test", "https://b.test"]


def test_start_urls_as_one_string_is_not_read_letter_by_letter():
    with pytest.raises(CrawlError, match="root_url"):
        Starts(Options(), "localhost")


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        ({"root_url": "me:pw@a.test:443/x"}, "crawls/a.test"),
        ({"root_url": "a.test:81", "within": "/docs/v1/"}, "crawls/a.test_81/docs/v1"),
        ({"root_url": "http://../", "within": "/../.git"}, "crawls/_./_git"),
        ({"root_url": "[::1]"}, "crawls/___1_"),
    ],
)
def test_the_default_folder_is_named_for_the_site(arguments, folder):
    assert Starts(Options.parse(arguments)).default_folder == Path(folder)


def test_a_list_alone_names_its_folder(starts):
    assert starts("a.test").default_folder == Path("crawls/list.txt")
