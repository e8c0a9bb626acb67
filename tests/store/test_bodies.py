import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.store import bodies

BODY = b"".join(b"<p>Cup %d of tea" % number for number in range(20_000))


@given(st.binary())
def test_a_body_comes_back_as_it_was(body):
    assert bodies.unpack(bodies.pack(body)) == body


def test_threads_pack_and_unpack_at_once():
    pages = [BODY[start:] for start in range(64)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda page: bodies.unpack(bodies.pack(page)), pages)) == pages


def test_a_packed_body_takes_only_its_own_memory():
    tracemalloc.start()
    try:
        packed = bodies.pack(BODY)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < len(packed) + len(BODY) / 2


@pytest.mark.parametrize(
    "packed",
    [
        b"",
        b"no frame",
        bodies.pack(BODY)[:-100],
        b"\x28\xb5\x2f\xfd\xe0" + (1 << 60).to_bytes(8, "little") + b"\x01\0\0",
        b"\x28\xb5\x2f\xfd\xe0" + ((1 << 64) - 9).to_bytes(8, "little") + b"\x01\0\0",
    ],
    ids=["empty", "no frame", "cut short", "huge size", "absurd size"],
)
def test_damage_is_an_error_and_never_a_shorter_page(packed):
    with pytest.raises(bodies.DamagedBodyError):
        bodies.unpack(packed)
    assert bodies.unpack(bodies.pack(BODY)) == BODY
