from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.heads import BadHeadError, join_head, joined_values, split_head

PIECES = [b"HTTP/1.1 ", b"200", b"\r", b"\n", b"\r\n", b" ", b":", b",", b"Content-Length:", b"7", b"chunked"]


def test_every_start_of_a_head_is_incomplete():
    whole = b"\r\nHTTP/1.1 404 Not Found\r\nA: b\r\n\r\n"
    assert [split_head(whole[:size]) for size in range(len(whole))] == [None] * len(whole)
    assert split_head(whole)[0].status == 404


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=30).map(b"".join))
def test_any_bytes_are_a_head_or_incomplete_or_refused(noise):
    data = b"HTTP" + noise + b"\n\n"
    try:
        head, rest = split_head(data)
    except BadHeadError:
        return
    assert data.endswith(rest)
    assert head.length is None or head.length >= 0
    assert not any(b"\n" in value or b"\r" in value for values in head.fields.values() for value in values)


def test_one_field_is_read_from_a_joined_head():
    head = join_head("HTTP/1.1", 200, {b"Link": [b"a", b"b: c"], b"X-Link": [b"Link: d"], b"Vary": [b""]})
    assert [joined_values(head, name) for name in (b"Link", b"Vary", b"Age")] == [[b"a", b"b: c"], [b""], []]
