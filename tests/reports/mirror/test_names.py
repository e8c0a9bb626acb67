import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.reports.mirror.names import file_names
from webcrawler.web import urls

HTML = "text/html"


@pytest.mark.parametrize(
    ("target", "media_type", "name"),
    [
        ("/", HTML, "index.html"),
        ("/d/caf%C3%A9", HTML, "d/café.html"),
        ("/a.php?x=1&y=/", HTML, "a.php@x=1_y=_.html"),
        ("/#/shop", HTML, "index@__shop.html"),
        ("/site.css?v=2", "text/css", "site@v=2.css"),
        ("/logo", "image/svg+xml", "logo.svg"),
        ("/a.JPEG", "image/jpeg", "a.JPEG"),
        ("/get?id=2", "application/pdf", "get@id=2.pdf"),
        ("/source.html", "text/plain", "source.html.txt"),
        ("/..%2f..%2fup", HTML, "_._.._up.html"),
        ("/con/nul.txt", "text/plain", "_con/_nul.txt"),
    ],
)
def test_a_name_is_close_to_its_url(target, media_type, name):
    url = f"http://a.test:81{target}"
    assert file_names({url: media_type}) == {url: f"a.test_81/{name}"}


def test_a_file_keeps_its_name_before_a_page_that_would_borrow_it():
    names = file_names(dict.fromkeys(["http://a.test/", "http://a.test/index.html"], HTML))
    assert names["http://a.test/index.html"] == "a.test/index.html" != names["http://a.test/"]


PIECES = [
    "/",
    "/",
    "a",
    "A",
    ".html",
    "index",
    "?",
    "%2e",
    "%2f",
    "%5c",
    "%00",
    "é",
    "e%CC%81",
    "con",
    " ",
    "ж" * 150,
]


@given(st.lists(st.tuples(st.sampled_from(["http://a", "https://a"]), st.lists(st.sampled_from(PIECES)))))
def test_names_are_distinct_short_and_inside_the_mirror_on_any_system(parts):
    pages = {urls.parse_typed(f"{origin}/{''.join(pieces)}"): HTML for origin, pieces in parts}
    paths = [PurePosixPath(unicodedata.normalize("NFC", name).lower()) for name in file_names(pages).values()]
    assert len(set(paths)) == len(pages)
    assert set(paths).isdisjoint(folder for path in paths for folder in path.parents)
    for path in paths:
        assert len(str(path).encode()) <= 200
        assert not any(part.startswith((".", "/")) or part.endswith((".", " ")) for part in path.parts)
        assert PureWindowsPath(str(path)).parts == path.parts
