"""Traps as the user of a crawl meets them."""

import tracemalloc

from tests.frontier.model_crawl import ORIGIN, number
from tests.sites import html, spelled, until
from webcrawler.frontier.traps import PATIENCE, SUSPECT, Traps
from webcrawler.web.novelty import fingerprint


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
    # With nothing carried over, the second run would need PATIENCE more pages.
    assert len(cli.crawl(site.url("/cal?m=5000")).pages) < 190 + PATIENCE


def test_a_url_that_no_page_brought_is_never_cut():
    traps = Traps()
    for n in range(PATIENCE * 2):
        url = f"{ORIGIN}/r/{n}"
        traps.observe(url, SUSPECT, None, [f"{ORIGIN}/r/{n + 1}"])
    assert traps.cuts(f"{ORIGIN}/r/999", SUSPECT)
    assert not traps.cuts(f"{ORIGIN}/r/999", 0)


def test_memory_and_saved_state_stay_bounded():
    pages = [
        fingerprint(ORIGIN + "/", " ".join(spelled(n * 1000 + word) for word in range(1000)))
        for n in range(400)
    ]
    tracemalloc.start()
    traps = Traps()
    for n, page in enumerate(pages):
        traps.observe(f"{ORIGIN}/p/{n}", SUSPECT, page, [])
    traps.observe(f"{ORIGIN}/r/1", SUSPECT, None, [f"{ORIGIN}/r/2"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000
    assert len(traps.save()) < 500_000
