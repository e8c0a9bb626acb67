from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.frontier.simulation import (
    Crawl,
    closed,
    during,
    fixed_window,
    penalty_box,
    refusing,
    sliding_window,
    token_bucket,
)
from webcrawler.frontier.pacing import SHUT_AFTER, Pace, parse_retry_after

NOON = 1_709_294_400  # 1 March 2024, UTC
LATENCIES = [0.002, 0.03, 0.25]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        (" 0 ", 0),
        ("1.5", 1.5),
        ("Fri, 01 Mar 2024 12:00:30 GMT", 30),
        ("Friday, 01-Mar-24 12:00:30 GMT", 30),
        ("Fri Mar  1 12:00:30 2024", 30),
        ("Fri, 01 Mar 2024 13:00:30 +0100", 30),
        ("Thu, 29 Feb 2024 12:00:00 GMT", 0),
        *[(nonsense, None) for nonsense in ("", "-5", "nan", "inf", "soon", "Fri, 31 Feb 2024 12:00:00 GMT")],
    ],
)
def test_retry_after_forms(value, seconds):
    assert parse_retry_after(value, NOON) == seconds


@pytest.mark.parametrize(
    ("date", "seconds"),
    [("Fri, 01 Mar 2024 12:10:00 GMT", 2), ("Fri, 01 Mar 2024 11:00:00 GMT", 4202), ("", 602), ("now", 602)],
)
def test_a_retry_after_date_counts_from_the_server_s_own_date(date, seconds):
    assert parse_retry_after("Fri, 01 Mar 2024 12:10:02 GMT", NOON, date) == seconds
    assert parse_retry_after("7", NOON, date) == 7


@given(st.text() | st.text("0123456789 :,+-.MarGT"))
def test_any_retry_after_is_a_wait_or_nothing(value):
    assert (parse_retry_after(value, NOON) or 0) >= 0


def test_a_host_that_never_refuses_is_never_slowed():
    crawl = Crawl(refusing(()), 1001, latency=0.1)
    assert crawl.seconds == pytest.approx(10.1, rel=0.03)
    assert len(crawl.sent_at) == 1001


def test_the_floor_holds_between_all_requests():
    crawl = Crawl(refusing(range(5, 9)), 20, floor=2)
    assert crawl.controls
    assert min(later - earlier for earlier, later in pairwise(crawl.sent_at)) > 1.999


def test_nothing_is_sent_during_a_retry_after():
    crawl = Crawl(during(1, 1.1, closed(7)), 1000)
    assert not [at for at in crawl.sent_at if 1.1 < at < 8]
    assert len(crawl.served) == 1000
    assert crawl.seconds < 12


def test_an_answer_already_on_its_way_does_not_cut_a_retry_after_short():
    pace = Pace()
    pace.sent(NOON)
    pace.refused(NOON + 1, NOON, 30)
    pace.refused(NOON + 2, NOON, 1)
    pace.served(NOON + 3)
    assert pace.ready_at == NOON + 31


# The limit, and the pages a second that it allows.
LIMITS = {
    "one every five seconds": (lambda: token_bucket(0.2, 1), 0.2),
    "one a second": (lambda: token_bucket(1, 1), 1),
    "bucket": (lambda: token_bucket(30, 30), 30),
    "bucket without a burst": (lambda: token_bucket(10, 1), 10),
    "bucket that says when": (lambda: token_bucket(30, 30, refusal=1), 30),
    "hundreds a second": (lambda: token_bucket(300, 30), 300),
    "fixed window": (lambda: fixed_window(20, 1), 20),
    "fixed window that says when": (lambda: fixed_window(100, 60, tells=True), 100 / 60),
    "sliding window": (lambda: sliding_window(50, 5), 10),
}


@pytest.mark.parametrize("latency", LATENCIES)
@pytest.mark.parametrize("limit", LIMITS)
def test_a_rate_limit_is_found_with_few_refusals(limit, latency):
    policy, rate = LIMITS[limit]
    crawl = Crawl(policy(), 2000, latency=latency)
    assert len(crawl.served) == 2000
    assert crawl.refusals < 300
    assert crawl.seconds < 1.7 * 2000 / min(rate, 10 / latency)


@pytest.mark.parametrize("at_once", [1, 2, 5])
def test_a_limit_on_concurrent_requests_is_found(at_once):
    crawl = Crawl(sliding_window(at_once, 0.2), 500, latency=0.2)
    assert len(crawl.served) == 500
    assert crawl.refusals < 75
    assert crawl.seconds < 1.6 * 500 * 0.2 / at_once


@pytest.mark.parametrize("latency", LATENCIES)
def test_a_window_that_counts_refusals_too_is_let_drain(latency):
    crawl = Crawl(sliding_window(50, 5, counts_refusals=True), 500, latency=latency)
    assert len(crawl.served) == 500
    assert crawl.refusals < 100
    assert crawl.seconds < 100


@pytest.mark.parametrize("extends", [False, True])
def test_a_penalty_box_is_seldom_entered(extends):
    crawl = Crawl(penalty_box(sliding_window(20, 1), 10, extends=extends), 2000)
    assert len(crawl.served) == 2000
    assert sum(later - earlier > 10 for earlier, later in pairwise(sorted(crawl.served.values()))) < 8
    assert crawl.seconds < 400


@pytest.mark.parametrize("rate", [1, 10])
def test_full_speed_returns_when_the_limit_is_lifted(rate):
    crawl = Crawl(during(0, 30, token_bucket(rate, rate)), 3000)
    assert crawl.pace.gap == 0
    assert crawl.seconds < 30 + 60 / rate + 10


@pytest.mark.parametrize("start", [0, 0.5])
@pytest.mark.parametrize("seconds", [20, 200])
def test_an_outage_is_waited_out_with_few_requests(start, seconds):
    crawl = Crawl(during(start, seconds, closed()), 500)
    assert len(crawl.served) == 500
    assert crawl.refusals < 45
    assert crawl.seconds < 1.25 * seconds + 10


@pytest.mark.parametrize("retry_after", [None, 10])
def test_a_host_that_stays_shut_is_given_up_after_five_minutes(retry_after):
    crawl = Crawl(during(0.5, 9999, closed(retry_after)), 500)
    assert crawl.served
    assert len(crawl.served) + len(crawl.given_up) == 500
    assert all(SHUT_AFTER <= at <= SHUT_AFTER + 65 for at in crawl.given_up.values())


def test_a_host_that_asks_for_more_than_five_minutes_is_given_up_at_once():
    crawl = Crawl(during(0.5, 9999, closed(3600)), 500)
    assert crawl.given_up
    assert crawl.seconds < 1


def test_refusals_long_apart_do_not_shut_a_host():
    pace = Pace()
    for now in range(NOON, NOON + 2000, 400):
        assert not pace.is_shut(now)
        pace.sent(now)
        pace.refused(now + 1, now, None)
