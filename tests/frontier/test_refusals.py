import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.frontier.simulation import (
    REFUSE,
    Crawl,
    at_first_try,
    at_random,
    closed,
    during,
    fixed_window,
    refusing,
    sliding_window,
    token_bucket,
)

REFUSED_FOR_GOOD = {
    "one page": {5},
    "the last page": {299},
    "a hundred in a row": set(range(50, 150)),
    "every tenth": set(range(5, 300, 10)),
    "all but the first": set(range(1, 300)),
}


@pytest.mark.parametrize("which", REFUSED_FOR_GOOD)
def test_pages_refused_for_good_are_given_up_within_seconds(which):
    pages = REFUSED_FOR_GOOD[which]
    crawl = Crawl(refusing(pages), 300)
    assert set(crawl.given_up) == pages
    assert crawl.refusals <= 6 * len(pages)
    assert max(crawl.served.values()) < 3
    assert crawl.seconds < 12


@pytest.mark.parametrize("chain", [False, True])
def test_a_page_that_always_names_a_wait_is_given_up(chain):
    crawl = Crawl(refusing({9}, refusal=2), 10, chain=chain)
    assert list(crawl.given_up) == [9]
    assert crawl.seconds < 20


@pytest.mark.parametrize("which", REFUSED_FOR_GOOD)
def test_under_a_rate_limit_only_the_pages_refused_for_good_are_lost(which):
    pages = REFUSED_FOR_GOOD[which]
    crawl = Crawl(refusing(pages, otherwise=token_bucket(10, 10)), 300)
    assert set(crawl.given_up) == pages
    assert crawl.seconds < 150


def test_a_page_that_is_busy_for_five_seconds_is_not_lost():
    assert len(Crawl(during(0, 5, refusing({5})), 3000).served) == 3000


def test_a_doubtful_page_does_not_keep_a_shut_host_open():
    crawl = Crawl(lambda now, page: REFUSE if now > 2 else refusing({5})(now, page), 10)
    assert list(crawl.given_up) == [5]
    assert 300 < crawl.seconds < 400


def test_an_outage_is_not_blamed_on_the_only_page_left():
    assert len(Crawl(during(0.1, 100, closed()), 10, chain=True).served) == 10


@pytest.mark.parametrize("policy", [lambda: at_random(0.05), lambda: at_random(0.2), at_first_try])
def test_refusals_that_slowing_does_not_cure_leave_a_fair_speed(policy):
    crawl = Crawl(policy(), 1000)
    assert len(crawl.served) == 1000
    assert crawl.seconds < 60


@settings(max_examples=60)
@given(
    limit=st.sampled_from([token_bucket, fixed_window, sliding_window]),
    size=st.integers(1, 60),
    span=st.sampled_from([1, 2, 10]),
    latency=st.floats(0.001, 1),
    concurrency=st.sampled_from([1, 4, 10, 64]),
    chain=st.booleans(),
)
def test_a_rate_limited_site_is_crawled_whole(limit, size, span, latency, concurrency, chain):
    crawl = Crawl(limit(size, span), 200, latency=latency, concurrency=concurrency, chain=chain)
    assert len(crawl.served) == 200
