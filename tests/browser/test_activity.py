from webcrawler.browser.activity import Activity
from webcrawler.browser.calls import Call
from webcrawler.store.records import Ticket


def call(target, **fields):
    return Call(f"http://a.test{target}", "fetch", "http://a.test/", **fields)


def settles(activity, novelty=0, timers=0):
    for _ in range(5):
        activity.looked(novelty=novelty, timers=timers)
    return activity.is_quiet


def after_answers(calls):
    activity = Activity()
    for each in calls:
        activity.began(each)
        activity.ended(each)
    return activity


def test_an_unanswered_call_is_waited_for_until_it_looks_like_a_long_poll():
    activity = Activity()
    activity.began(call("/data"))
    activity.pass_time(4)
    assert not settles(activity)
    activity.pass_time(2)
    assert settles(activity)
    assert not activity.is_spent


def test_time_stands_still_while_the_crawl_holds_a_call_back():
    activity = Activity()
    activity.began(call("/data", ticket=Ticket("http://a.test/data")))
    activity.pass_time(100)
    assert (activity.seconds, settles(activity)) == (0, False)


def test_a_call_that_repeats_to_no_effect_is_a_poll():
    activity = after_answers(call(f"/tick?token=x{n}y") for n in range(3))
    activity.began(call("/tick?token=9z"))
    assert settles(activity)


def test_a_repeated_call_is_waited_for_while_it_brings_something_new():
    activity = after_answers(call(f"/list?page={n}") for n in range(3))
    activity.looked(novelty=10, timers=0)
    activity.began(call("/list?page=3"))
    assert not settles(activity, novelty=10)


def test_different_queries_to_one_address_are_no_poll():
    activity = after_answers(call("/graphql", body=query) for query in (b"{me}", b"{menu}", b"{flags}"))
    activity.began(call("/graphql", body=b"{products}"))
    assert not settles(activity)


def test_timers_count_only_for_a_while():
    activity = Activity()
    assert not settles(activity, timers=1)
    activity.pass_time(4)
    assert settles(activity, timers=1)
