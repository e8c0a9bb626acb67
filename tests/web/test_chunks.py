from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.chunks import BadChunkError, ChunkDecoder


@given(st.lists(st.binary(min_size=1)), st.sampled_from([b"\r\n", b"\n"]), st.integers(1, 50))
def test_chunks_give_their_body_however_the_packets_fall(chunks, newline, packet):
    lines = [line for chunk in chunks for line in (b"%X" % len(chunk), chunk)]
    wire = newline.join([*lines, b"0", b"Trailer: 1", b"", b"next"])
    reader = ChunkDecoder()
    body = b"".join(reader.read(wire[at : at + packet]) for at in range(0, len(wire), packet))
    assert (body, reader.finished, reader.unread) == (b"".join(chunks), True, b"next")


@given(
    st.lists(st.sampled_from([b"0", b"3", b"f", b";", b"\r", b"\n"]) | st.binary(max_size=3)).map(b"".join)
)
def test_any_bytes_are_read_or_refused(wire):
    with suppress(BadChunkError):
        assert len(ChunkDecoder().read(wire)) <= len(wire)
