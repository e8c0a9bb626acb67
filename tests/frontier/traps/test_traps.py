"""Traps as the user of a crawl meets them."""

import json
import marshal
import tracemalloc

import pytest

from tests.frontier.traps.model_crawl import ORIGIN, number
from tests.sites import html, moved, spelled, until
from tests.skips import skipped
from webcrawler.frontier.traps.detector import SCORE_LIMIT, UNTRUSTED, Traps
from webcrawler.web.fingerprints import fingerprint


def calendar(asked, delay=0):
    month = number(asked.target)
    return html(f"/cal?m={month + 1}", f"/cal?m={month - 1}", text=f"No events in month {month}", delay=delay)


def test_a_cut_is_reported_with_its_pattern_and_how_to_undo_it(serve, cli):
    site = serve({"/": html("/cal?m=5000", "/real"), "/real": html(text="Tea"), ...: calendar})
    crawl = cli.crawl(site.url())
    assert "/real" in site.requested
    assert len(site.requested) < 300
    assert site.url("/cal?m=* (2 URLs cut)") in crawl.stderr
    assert "TRAPS_ENABLED=False" in crawl.stderr
    assert cli.json("out/result.json")["fin"] is False


def test_with_traps_off_nothing_is_cut(serve, cli):
    site = serve({...: calendar})
    crawl = cli.crawl(site.url("/cal?m=5000"), limit=400, TRAPS_ENABLED=False)
    assert len(crawl.pages) == 400


def test_a_gallery_whose_pages_differ_only_in_their_picture_is_crawled_whole(serve, cli):
    def photo(asked):
        n = number(asked.target)
        return html(f"/photo/{min(n + 1, 400)}", text=f'Our holiday <img src="/img/{n}.jpg">')

    assert len(cli.crawl(serve({...: photo}).url("/photo/1")).pages) == 400


def test_what_was_learnt_about_a_trap_survives_a_kill(serve, cli):
    site = serve({...: lambda asked: calendar(asked, delay=0.06 if len(site.log) < 200 else 0)})
    first = cli.start_crawl(site.url("/cal?m=5000"))
    until(lambda: len(site.log) >= 195)
    first.kill()
    # With nothing carried over, the second run would need SCORE_LIMIT more pages.
    assert len(cli.crawl(site.url("/cal?m=5000")).pages) < 190 + SCORE_LIMIT


def test_an_archive_that_ends_is_crawled_whole_and_probes_are_no_pages(serve, cli):
    strips = {f"/strip/{n}": html(*[f"/strip/{n + 1}"] * (n < 300), text=f"Strip {n}") for n in range(1, 301)}
    site = serve(strips | {...: moved("http://127.0.0.2:9/")})
    assert set(cli.crawl(site.url("/strip/1")).pages) == set(site.urls(*strips))
    assert len(site.requested) == 302
    assert cli.json("out/result.json")["fin"] is True


@pytest.mark.parametrize(("end", "reason"), [("limit", "limit"), ("CLOSESPIDER_ITEMCOUNT", "stopped")])
def test_what_is_only_set_aside_when_the_crawl_ends_is_no_trap(serve, cli, end, reason):
    def answer(asked):
        n = number(asked.target)
        if asked.target.startswith("/strip/"):
            return html(f"/strip/{n + 1}", text=f"Strip {n}")
        return html(f"/story/{n + 1}", text=spelled(n))

    site = serve({"/": html("/strip/1", "/story/1"), ...: answer})
    crawl = cli.crawl(site.url(), **{end: 450})
    assert sum("/strip/" in url for url in crawl.pages) < 200
    assert (set(skipped(cli).values()), "Traps" in crawl.stderr) == ({reason}, False)


def test_redundant_parameters_are_named_and_plain_urls_are_crawled_in_their_place(serve, cli):
    def answer(asked):
        if asked.target.startswith("/row/"):
            return html(text=spelled(number(asked.target)))
        order = asked.target.partition("?o=")[2]
        sortings = [f"/list?o={column}{order}" for column in "abc"]
        return html(*sortings, *(f"/row/{n}?back={order}" for n in range(40)), text="Rows")

    site = serve({...: answer})
    crawl = cli.crawl(site.url("/list"))
    assert set(crawl.pages) >= {site.url(f"/row/{n}") for n in range(40)}
    assert len(site.requested) < 400
    assert "-a ignore_params=back,o" in crawl.stderr


@pytest.mark.parametrize("saved", [marshal.dumps(({}, {}, b"")), b'{"scores": 7}', b"{}\nodd", b""])
def test_saved_state_is_only_data_and_damage_is_survived(saved):
    assert json.loads(Traps(saved).save())["scores"] == {}


def test_a_url_that_no_page_brought_is_never_cut():
    traps = Traps()
    for n in range(SCORE_LIMIT * 2):
        url = f"{ORIGIN}/r/{n}"
        traps.observe(url, UNTRUSTED, None, [f"{ORIGIN}/r/{n + 1}"])
    assert traps.cuts(f"{ORIGIN}/r/999", UNTRUSTED)
    assert not traps.cuts(f"{ORIGIN}/r/999", 0)


def test_memory_and_saved_state_stay_bounded():
    pages = [
        fingerprint(ORIGIN + "/", " ".join(spelled(n * 1000 + word) for word in range(1000)))
        for n in range(400)
    ]
    tracemalloc.start()
    traps = Traps()
    for n, page in enumerate(pages):
        traps.observe(f"{ORIGIN}/p/{n}", UNTRUSTED, page, [])
    traps.observe(f"{ORIGIN}/r/1", UNTRUSTED, None, [f"{ORIGIN}/r/2"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000
    assert len(traps.save()) < 500_000
