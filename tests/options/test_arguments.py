import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("root_url", " example.com ", "https://example.com/"),
        ("keywords", " green tea ,,c++, green tea", ("green tea", "c++")),
        ("keywords", ' ["a, b", " c "]', ("a, b", "c")),
        ("keywords", "[beta]", ("[beta]",)),
        ("hosts", "[::1]:80,*.a.test", ("[::1]:80", "*.a.test")),
        ("follow", " No ", False),
        ("whole_words", "TRUE", True),
        ("sitemaps", "0", False),
        ("limit", " 5 ", 5),
        ("limit", "", None),
        ("within", "docs/é/", "/docs/%C3%A9/"),
        ("check", "Assets, external", ("assets", "external")),
        ("check", "both", ("assets", "external")),
        ("render", "NEVER", "never"),
        ("headers", '{" X-Key ": " 1 "}', {"X-Key": "1"}),
        ("output", "~/a", Path.home() / "a"),
    ],
)
def test_an_argument_is_read_as_people_type_it(name, text, expected):
    assert getattr(Options.parse({name: text}), name) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("limit", bad) for bad in ("0", "-1", "1.5", "many", "9" * 30)],
        *[("headers", bad) for bad in ("Cookie: s3cret", '["s3cret"]', '{"a b": "s3cret"}', "@missing")],
        *[("headers", bad) for bad in ('{"a": "s3cret\\r\\nb: c"}', '{"a": ["s3cret"]}', "@~nobody-such/a")],
        *[("keywords", bad) for bad in ('["a"', "['a', 'b']", '["a", 1]', "\udcff")],
        ("root_url", "ftp://me:s3cret@a.test"),
        ("urls", "https://me:s3cret@a.test"),
        ("stop_after", "nan"),
        ("follow", "maybe"),
        ("allow", "a{99999999999}"),
        ("deny", "*.pdf"),
        ("hosts", "a.test/docs"),
        ("within", "https://a.test/docs/"),
        ("check", "all"),
        ("keep", "0"),
    ],
)
def test_a_bad_argument_is_named_and_not_repeated(name, text):
    with pytest.raises(CrawlError, match=f"^Bad {name}: .*[.]$") as raised:
        Options.parse({name: text})
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("keyword", "keywords?"),
        ("ROOT_URL", "root_url?"),
        ("url", "root_url?"),
        ("depth", "-s DEPTH_LIMIT?"),
        ("DOWNLOAD_DELAY", "-s DOWNLOAD_DELAY?"),
        ("colour", "There are: root_url, urls,"),
    ],
)
def test_an_unknown_argument_comes_with_a_hint(name, hint):
    with pytest.raises(CrawlError, match=f"^Unknown argument {name}") as raised:
        Options.parse({name: "1"})
    assert hint in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_headers_come_from_a_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "h.json").write_text('{\r\n\t"Cookie": "a=é"\r\n}\r\n', encoding)
    assert Options.parse({"headers": f"@{tmp_path}/h.json"}).headers == {"Cookie": "a=é"}


def test_what_is_shown_or_stored_has_no_credentials():
    options = Options.parse({"root_url": "me:s3cret@a.test", "headers": {"X-Key": "s3cret"}})
    assert "s3cret" not in json.dumps(options.public()) + repr(options)


@given(st.sampled_from(list(Options.model_fields)), st.text('[]{}",:*.~/\\(-1ae\n\0é\udcff'))
def test_any_text_is_accepted_or_refused_in_one_line(name, text):
    try:
        assert name in Options.parse({name: text}).public()
    except CrawlError as error:
        assert str(error).startswith(f"Bad {name}: ")
        assert "\n" not in str(error)
