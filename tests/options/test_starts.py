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
    [
        "URL",
        "My list",
        "ftp://a.test/",
        "/about",
        "http://a.test/b http://a.test/c",
        "http://a.test/my file.pdf",
    ],
)
def test_a_line_that_is_not_one_url_is_named(starts, line):
    with pytest.raises(CrawlError, match=r"line 3 of .*list\.txt"):
        starts(f"a.test/a\n\n{line}\n")


@pytest.mark.parametrize("name", ["list.CSV", "list.txt"])
@pytest.mark.parametrize(
    "text",
    [
        'http://a.test/café,,\n"b.test?a=1,2",,\n',
        "Our pages\r\n\r\nName;Address;Visits\r\nTea;http://a.test/café;1,5\r\n;;\r\nCups;b.test?a=1,2;7\r\n",
        'URL,Title\nhttp://a.test/café,"Tea,\ngreen"\n"https://b.test?a=1,2",Node.js\nTotal,2\n',
        "sep=;\nid;mail;url\n1;me@a.test;http://a.test/café\n2;;https://b.test?a=1,2\n",
        "Tea\thttp://a.test/café\t1.5\nCups\thttps://b.test?a=1,2\t2.5\n",
        'URL\n"http://a.test/café"\n"b.test?a=1,2"\n',
    ],
)
def test_a_table_gives_its_column_of_urls(starts, text, name):
    assert list(starts(text, name=name).identities()) == LISTED


def test_words_beside_a_url_are_no_part_of_it(starts):
    listed = starts("a.test pages\nhttp://a.test/café About us, and tea\n- Shop: https://b.test?a=1,2\n")
    assert list(listed.identities()) == LISTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Old,New\nhttp://a.test/,http://b.test/\n", r'several columns of URLs: 1 \("Old"\) and 2 \("New"\)'),
        ("URL\nhttp://a.test/?a=1,2\n", "line 2 .* more columns"),
        ("PK\x03\x04\0\0", "Save a spreadsheet as CSV"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(starts, text, cause):
    with pytest.raises(CrawlError, match=cause):
        starts(text, name="list.csv")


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
