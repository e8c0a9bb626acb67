from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.fetch.folder import StaticFolder

BASE = "https://tea.example/docs/"
FILES = [
    "index.html",
    "about.html",
    "guide/index.html",
    "bare/a.css",
    "my #1 tée?%41.html",
    "v1.2.html",
    "Old.HTM",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("folder") / "public"
    for name in [*FILES, "../secret.html"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    (root / "guide/up").symlink_to(root)
    (root / "dangling.html").symlink_to("nowhere")
    return StaticFolder(root, BASE)


@pytest.mark.parametrize(
    ("path", "status", "location"),
    [
        ("", 200, None),
        ("about.html", 200, None),
        ("bare/a.css", 200, None),
        ("about", 308, "about.html"),
        ("v1.2", 308, "v1.2.html"),
        ("about.html?v=2", 308, "about.html"),
        ("guide/index.html", 308, "guide/"),
        ("guide?a", 301, "guide/?a"),
        ("About.html", 404, None),
        ("about.html/", 404, None),
        ("bare/", 404, None),
        ("dangling.html", 404, None),
        ("..%2Fsecret.html", 404, None),
        ("%00", 404, None),
    ],
)
def test_it_answers_as_a_static_host(folder, path, status, location):
    answer = folder.answer(BASE + path, "GET")
    assert (answer.status, answer.headers.get(b"Location")) == (
        status,
        location and [(BASE + location).encode()],
    )


def test_it_covers_only_what_is_below_its_base(folder):
    assert [folder.covers(f"https://tea.example/{path}") for path in ("docs", "docs2", "")] == [
        True,
        False,
        False,
    ]
    assert folder.answer(BASE.removesuffix("/"), "GET").status == 301


def test_every_page_is_listed_once_and_served_at_its_url(folder):
    served = [folder.answer(url, "GET").body.decode() for url in folder.page_urls()]
    assert served[0] == "index.html"
    assert sorted(served) == sorted(set(FILES) - {"bare/a.css"})


@given(
    st.lists(st.sampled_from(["..", ".", "", "guide", "up", "secret.html", "../", "/", "\\"]), max_size=5),
    st.booleans(),
)
def test_no_url_leads_out_of_the_folder(folder, names, escaped):
    path = "/".join(quote(name, safe="") if escaped else name for name in names)
    assert b"secret" not in folder.answer(BASE + path, "GET").body
