import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.exceptions import DownloadTimeoutError, IgnoreRequest
from twisted.internet.error import ConnectionLost, DNSLookupError

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.handlers.errors import fetch_error, scrapy_error


@pytest.mark.parametrize(
    ("exception", "line"),
    [
        (DownloadTimeoutError("no answer within 30 s"), "no answer within 30 s"),
        (TimeoutError(), "TimeoutError"),
        (ValueError("two\r\n  lines\x1b[2J"), "ValueError: two lines [2J"),
        (OSError("via http://me:s3@cret@proxy:1/a@b"), "OSError: via http://proxy:1/a@b"),
        (ValueError("bad Proxy-Authorization: Basic abc"), "ValueError: bad Proxy-Authorization: ..."),
        (ValueError({"Cookie": "sid=1"}), "ValueError: {'Cookie': ..."),
    ],
)
def test_a_failure_is_described_without_secrets(exception, line):
    assert str(fetch_error(exception)) == line


@given(st.text(st.characters()), st.integers(1, 500))
def test_any_message_becomes_one_short_printable_line(message, repeats):
    line = str(fetch_error(RuntimeError(message * repeats)))
    assert line.isprintable()
    assert 0 < len(line) <= 200


@pytest.mark.parametrize("code", ErrorCode)
def test_a_code_survives_the_way_through_scrapy(code):
    error = fetch_error(scrapy_error(FetchError(code, "why")))
    assert (error.code, str(error)) == (code, "why")


@pytest.mark.parametrize(
    ("exception", "code"),
    [
        (IgnoreRequest(), ErrorCode.SKIPPED),
        (DownloadTimeoutError(), ErrorCode.TIMEOUT),
        (DNSLookupError(), ErrorCode.DNS),
        (ConnectionLost(), ErrorCode.CONNECTION),
        (ConnectionRefusedError(), ErrorCode.CONNECTION_REFUSED),
        (KeyError(), ErrorCode.OTHER),
    ],
)
def test_another_components_exception_has_a_code(exception, code):
    assert fetch_error(exception).code is code
