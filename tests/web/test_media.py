import pytest

from webcrawler.web.media import media_type, parse_content_type


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ('Text/HTML ; Charset = "KOI8-R"', ("text/html", "KOI8-R")),
        ("text/html charset=utf-8", ("text/html", "utf-8")),
        ("text/html;charset=gbk, text/html", ("text/html", "gbk")),
        ("text/plain;charset=gbk, text/html, */*", ("text/html", None)),
        ('text/html;a="b,image/png"', ("text/html", None)),
        ("html", (None, None)),
    ],
)
def test_a_content_type_is_read_as_a_browser_reads_it(header, expected):
    assert parse_content_type(header) == expected


@pytest.mark.parametrize(
    ("header", "body", "expected"),
    [
        ("text/plain", b"<html>", "text/plain"),
        ("", b"\xef\xbb\xbf\n<!DOCTYPE HTML>", "text/html"),
        ("unknown/unknown", b"<A href=x>", "text/html"),
        ("", b"<about> tea", "text/plain"),
        ("", b"%PDF-1.7", "application/octet-stream"),
        ("", b"\x89PNG\r\n\x1a\n", "application/octet-stream"),
        ("", b"", None),
    ],
)
def test_only_an_undeclared_type_is_sniffed(header, body, expected):
    assert media_type(header, body) == expected
