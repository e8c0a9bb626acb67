from webcrawler.frontier.outages import LONGEST_OUTAGE, Outage


def test_pauses_grow_and_the_wait_is_bounded():
    outage = Outage()
    assert outage.pause(100) is None
    outage.begin(100)
    outage.begin(120)
    assert 0 < outage.pause(100) < outage.pause(120)
    assert outage.pause(101 + LONGEST_OUTAGE) is None


def test_a_run_of_failed_pages_is_tested_once_and_an_answer_ends_it():
    outage = Outage()
    for _ in range(2):
        assert sum(outage.page_failed() for _ in range(100)) == 1
        outage.begin(100)
        outage.end()
        assert outage.pause(100) is None
