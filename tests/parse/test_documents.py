import os
import time

import office_oxide
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.documents import docx, epub, odt, pdf, zipped
from webcrawler.errors import ErrorCode
from webcrawler.parse import documents
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.page import Parser
from webcrawler.records import Fetched
from webcrawler.store.bodies import unpack
from webcrawler.web.formats import DOCUMENT_TYPES
from webcrawler.web.text import page_text

LINK = "http://b.test/x"
OPTIONS = ParseOptions(keywords=["green tea"], read_documents=True, keep_files=True)
LOCK = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O({'o' * 32})/U({'u' * 32})>>"


def parse(body, name="get?id=1", media_type="application/octet-stream"):
    fetched = Fetched(f"http://a.test/{name}", 200, {b"Content-Type": [media_type.encode()]}, body)
    return Parser(OPTIONS)(fetched, Hints())


def text_of(parsed):
    return page_text(parsed.page.url, unpack(parsed.capture.packed_body), documents.CONTENT_TYPE)


@pytest.mark.parametrize("make", [pdf, docx, odt, epub])
def test_a_document_is_a_page_with_a_title_text_links_and_keywords(make):
    parsed = parse(body := make("On green tea", link=LINK, title="Leaves"))
    page = parsed.page
    assert (page.error, page.title, page.links, page.keywords) == (None, "Leaves", [LINK], {"green tea": 1})
    assert (page.content_type, page.size) == (DOCUMENT_TYPES[make.__name__], len(body))
    assert (text_of(parsed), unpack(parsed.capture.packed_served_body)) == ("On green tea", body)


def test_slides_and_sheets_are_read():
    slides, sheets = office_oxide.PptxWriter(), office_oxide.XlsxWriter()
    slides.add_slide_text(slides.add_slide(), "green tea")
    sheets.set_cell(sheets.add_sheet("Stock"), 0, 0, "green tea")
    pages = [parse(each.to_bytes()).page for each in (slides, sheets)]
    assert [(page.content_type, page.keywords) for page in pages] == [
        (DOCUMENT_TYPES[name], {"green tea": 1}) for name in ("pptx", "xlsx")
    ]


def test_a_pdf_s_lines_are_joined_into_paragraphs_and_its_text_stays_text():
    parsed = parse(
        pdf("Report", "We drink <script>a great deal of green", "tea, and of oo-", "long.", "Next")
    )
    assert text_of(parsed) == "Report\nWe drink <script>a great deal of green tea, and of oolong.\nNext"
    assert (parsed.page.title, parsed.page.keywords) == ("Report", {"green tea": 1})


def test_a_file_whose_text_is_the_same_still_has_a_new_digest():
    assert parse(pdf("Tea")).capture.digest != parse(pdf("Tea") + b"%").capture.digest


@pytest.mark.parametrize(
    ("name", "body", "code", "error"),
    [
        ("a.pdf", b"%PDF-1.4 torn", ErrorCode.UNREADABLE, "the PDF file is damaged"),
        ("a.docx", docx("Tea")[:-40], ErrorCode.UNREADABLE, "the DOCX file is damaged"),
        ("a.epub", zipped({"a": "b"}), ErrorCode.UNREADABLE, "the EPUB file is damaged"),
        ("a.pdf", pdf("Tea", trailer=LOCK), ErrorCode.ENCRYPTED, "encrypted"),
        ("a.xlsx", b"\xd0\xcf" + "EncryptedPackage".encode("utf-16-le"), ErrorCode.ENCRYPTED, "encrypted"),
        ("a.odt", odt("Tea", **{"META-INF/manifest.xml": "<encryption-data/>"}), ErrorCode.ENCRYPTED, "encr"),
        ("a.pdf", pdf(), ErrorCode.NO_TEXT, "it may be a scan"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_says_why_and_is_kept(name, body, code, error):
    parsed = parse(body, name)
    assert (parsed.error_code, unpack(parsed.capture.packed_served_body)) == (code, body)
    assert error in parsed.page.error


def test_a_zip_bomb_is_refused_by_its_listing():
    body = bytearray(docx("Tea"))
    size = body.rindex(b"PK\x01\x02") + 24
    body[size : size + 4] = (1 << 30).to_bytes(4, "little")
    assert parse(bytes(body)).page.error == "the document unpacks to over 256 MiB"


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda body: time.sleep(30), "takes over 1 s"),
        (lambda body: bytearray(1 << 30), "512 MiB of memory"),
        (lambda body: os.kill(os.getpid(), 9), "or is damaged"),
    ],
    ids=["time", "memory", "crash"],
)
def test_a_library_that_runs_away_costs_only_its_document(monkeypatch, fault, error):
    monkeypatch.setattr(documents, "_SECONDS", 1)
    monkeypatch.setattr(documents.pdf, "read", fault)
    assert error in parse(pdf("Tea")).page.error
    assert parse(docx("Tea")).page.title == "Tea"


def test_a_page_that_stands_in_for_a_document_is_a_page():
    page = parse(b"<title>Sign in</title>", "a.pdf", "text/html").page
    assert (page.title, page.content_type, page.error) == ("Sign in", "text/html", None)


@settings(max_examples=20, deadline=None)
@given(st.sampled_from([pdf, docx, odt, epub]), st.integers(10, 600), st.binary(min_size=1, max_size=8))
def test_any_damage_gives_a_page_or_a_document_s_error(make, place, noise):
    body = make("Tea", link=LINK)
    page = parse(body[:place] + noise + body[place + len(noise) :], f"a.{make.__name__}").page
    assert page.title or "could not be read" not in page.error
