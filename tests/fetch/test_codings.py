import gzip
import random
import tracemalloc
import zlib
from contextlib import suppress

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.exceptions import DecompressionError, DownloadCancelledError

from tests.fetch.fetching import fetch
from tests.sites import Answer
from webcrawler.errors import FetchError
from webcrawler.fetch.codings import CODINGS, decode, zstd

PAGE = b"<p>" + random.Random(1).randbytes(2000).hex().encode()
GZIPPED = gzip.compress(PAGE, mtime=0)
DEFLATED = zlib.compress(PAGE, wbits=-15)
FULL_GZIP_HEADER = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x02\x00\x00\x00" + b"name\0comment\0" + b"cc"
COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}

FORMS = {
    **{name: (name, compress(PAGE)) for name, compress in COMPRESSORS.items()},
    "old name": ("x-gzip", GZIPPED),
    "raw deflate": ("deflate", DEFLATED),
    "gzip with every optional field": ("gzip", FULL_GZIP_HEADER + GZIPPED[10:]),
    "gzip with a wrong checksum": ("gzip", GZIPPED[:-8] + bytes(8)),
    "gzip without its trailer": ("gzip", GZIPPED[:-8]),
    "garbage after gzip": ("gzip", GZIPPED + b"<!-- cached -->" + GZIPPED),
    "garbage after deflate": ("deflate", zlib.compress(PAGE) + b"\n"),
    "a byte after br": ("br", brotli.compress(PAGE) + b"\n"),
    "much garbage after br": ("br", brotli.compress(PAGE) + b"<!-- cached -->" * 999),
    "garbage after zstd": ("zstd", zstd.compress(PAGE) + b"\n"),
    "two gzip members": ("gzip", gzip.compress(PAGE[:9]) + gzip.compress(PAGE[9:])),
    "two zstd frames": ("zstd", zstd.compress(PAGE[:9]) + zstd.compress(PAGE[9:])),
}
LABELS = {
    "upper case": ("GZip", GZIPPED),
    "two layers": ("gzip, br", brotli.compress(GZIPPED)),
    "two layers in two headers": (["gzip", "gzip"], gzip.compress(GZIPPED)),
    **{f"label {label!r}": (label, PAGE) for label in ("identity", "none", "utf-8", "")},
}


def encoded(coding, body):
    return Answer(body, headers={"Content-Encoding": coding})


@pytest.mark.parametrize("form", FORMS | LABELS)
def test_a_body_is_decoded(serve, form):
    assert fetch(serve({"/": encoded(*(FORMS | LABELS)[form])}).url()).body == PAGE


@pytest.mark.parametrize("form", FORMS)
def test_a_body_that_stops_short_gives_a_start_of_the_page(form):
    coding, body = FORMS[form]
    for size in [*range(4, 60), len(body) // 2]:
        assert PAGE.startswith(decode(coding.encode(), body[:size], 10_000))


def test_a_decoded_response_no_longer_claims_a_coding(serve):
    assert "Content-Encoding" not in fetch(serve({"/": encoded("gzip", GZIPPED)}).url()).headers


@pytest.mark.parametrize("coding", COMPRESSORS)
def test_an_empty_body_is_empty_in_any_coding(serve, coding):
    assert fetch(serve({"/": encoded(coding, b"")}).url()).body == b""


@pytest.mark.parametrize("coding", COMPRESSORS)
def test_a_false_coding_is_an_error(serve, coding):
    with pytest.raises(DecompressionError, match=f"body is not the {coding}"):
        fetch(serve({"/": encoded(coding, b"<html><body>" + PAGE)}).url())


def test_endless_layers_are_an_error(serve):
    with pytest.raises(DecompressionError, match="50 times"):
        fetch(serve({"/": encoded("gzip," * 50, GZIPPED)}).url())


@pytest.mark.parametrize("coding", [*COMPRESSORS, "gzip,gzip"])
def test_a_bomb_is_stopped_in_bounded_memory(serve, coding):
    bomb = b" " * 40_000_000
    for name in coding.split(","):
        bomb = brotli.compress(bomb, quality=2) if name == "br" else COMPRESSORS[name](bomb)
    site = serve({"/": encoded(coding, bomb)})
    tracemalloc.start()
    try:
        with pytest.raises(DownloadCancelledError, match="over 1 MiB"):
            fetch(site.url(), DOWNLOAD_MAXSIZE=1024 * 1024)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10_000_000


@given(st.sampled_from(sorted(CODINGS)), st.integers(0, 40), st.lists(st.binary(), max_size=4))
def test_damaged_input_gives_bytes_or_a_decompression_error(coding, intact, pieces):
    start = COMPRESSORS[coding.decode().removeprefix("x-")](PAGE)[:intact]
    with suppress(FetchError):
        assert isinstance(decode(coding, b"".join([start, *pieces]), 1 << 30), bytes)
