import pytest

from tests.frontier.simulation import SERVE, Crawl, at_random, closed, during, refusing, token_bucket

SHAPES = {
    "10 at once": {},
    "quick refusals": {"refusal_latency": 0.002},
    "one at a time": {"concurrency": 1},
    "a chain": {"chain": True},
}


def both(one, other):
    return lambda now, page: verdict if (verdict := one(now, page)) != SERVE else other(now, page)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("share", [0.3, 0.4, 0.5])
def test_a_flaky_host_is_crawled_whole_within_three_times_the_time(share, shape):
    healthy = Crawl(refusing(()), 500, latency=0.1, **SHAPES[shape])
    crawls = [
        Crawl(at_random(share, seed), 500, latency=0.1, seed=seed, **SHAPES[shape]) for seed in range(10)
    ]
    assert {len(crawl.served) for crawl in crawls} == {500}
    assert sum(crawl.seconds > 3 * healthy.seconds for crawl in crawls) <= 1  # luck has a long tail


@pytest.mark.parametrize(("pages", "refusal_latency"), [(10, 0.002), (30, 0.002), (60, 0.1), (100, 0.1)])
def test_so_is_a_small_one(pages, refusal_latency):
    healthy = Crawl(refusing(()), pages, latency=0.1)
    crawls = [
        Crawl(at_random(0.5, seed), pages, latency=0.1, seed=seed, refusal_latency=refusal_latency)
        for seed in range(20)
    ]
    assert {len(crawl.served) for crawl in crawls} == {pages}
    assert sum(crawl.seconds > 3 * healthy.seconds for crawl in crawls) <= 1


@pytest.mark.parametrize("latency", [0.002, 0.1])
def test_a_small_site_s_limit_is_soon_told_from_chance(latency):
    crawl = Crawl(token_bucket(5, 5), 60, latency=latency)
    assert (len(crawl.served), crawl.refusals < 75) == (60, True)
    assert sum(at > 3 for at in crawl.sent_at) < 1.1 * sum(at > 3 for at in crawl.served.values())


def test_a_host_that_turns_flaky_half_way():
    crawl = Crawl(during(5, 9999, at_random(0.5)), 1000, latency=0.1)
    assert len(crawl.served) == 1000
    assert crawl.seconds < 20


@pytest.mark.parametrize("rate", [20, 50, 70])
def test_a_limit_that_would_refuse_half_is_not_taken_for_chance(rate):
    crawl = Crawl(token_bucket(rate, 5), 2000, latency=0.1)
    assert crawl.refusals < 200


@pytest.mark.parametrize("rate", [5, 50])
def test_a_limit_that_follows_the_random_refusals_is_found(rate):
    policy = both(during(0, 10, at_random(0.4)), during(10, 9999, token_bucket(rate, 5)))
    crawl = Crawl(policy, 10_000, latency=0.1)
    late_requests = sum(at > 80 for at in crawl.sent_at)
    late_pages = sum(at > 80 for at in crawl.served.values())
    assert len(crawl.served) == 10_000
    assert late_pages > 0.9 * late_requests


def test_a_flaky_host_that_goes_down_is_not_hammered():
    crawl = Crawl(both(during(5, 65, closed()), at_random(0.4)), 1000, latency=0.1)
    assert len(crawl.served) == 1000
    assert sum(5 < at < 65 for at in crawl.sent_at) < 70


def test_a_flaky_host_s_retry_after_is_kept():
    crawl = Crawl(both(during(5, 5.1, closed(7)), at_random(0.4)), 1000, latency=0.1)
    assert not [at for at in crawl.sent_at if 5.3 < at < 12]


def test_on_a_flaky_host_only_the_pages_refused_for_good_are_given_up():
    crawl = Crawl(refusing({50, 250}, otherwise=at_random(0.4)), 300, latency=0.1)
    assert set(crawl.given_up) == {50, 250}
    assert max(crawl.served.values()) < 10
