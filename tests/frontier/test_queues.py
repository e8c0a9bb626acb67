"""The queues and the store together, against a plain list, with commits and crashes at any point."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawler.frontier import queues as queues_module
from webcrawler.frontier.queues import HostQueues
from webcrawler.store.records import Ticket
from webcrawler.store.writer import Writer

STEPS = ("last", "last", "first", "first", "take", "take", "commit", "resume")


@pytest.fixture(autouse=True, scope="module")
def little_memory():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ("_MOST_IN_MEMORY", 4), ("_REFILL", 3), ("_LEAST_REFILL", 2), ("_LONG_LINE", 2):
            patch.setattr(queues_module, name, value)
        yield


class Frontier:
    def __init__(self, folder):
        self.store = Writer(Path(folder), "shape", {}, resume_within=timedelta(hours=1))
        self.store.progress.started = True
        self.queues = HostQueues(self.store, least_gap=0)

    def add(self, url, first=False):
        self.queues.add_page(Ticket(url, self.store.urls.number(url)), first=first)

    def take(self, now=0):
        if not (lane := self.queues.next_lane(now)):
            return None
        ticket = self.queues.pop(lane)
        self.store.frontier.remove(ticket)
        return ticket.url

    def drain(self, now=0):
        return list(iter(lambda: self.take(now), None))


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["a", "a", "a", "b", "c", "take", "take", "commit", "crash"]), min_size=20))
def test_urls_come_out_in_the_order_they_went_in(steps):
    with TemporaryDirectory() as folder:
        frontier, expected = Frontier(folder), []
        for number, step in enumerate(steps):
            if step == "take":
                assert frontier.take() == (expected.pop(0) if expected else None)
            elif step in ("commit", "crash"):
                frontier.store.commit()
                if step == "crash":
                    frontier.add("http://lost.test/")
                    frontier.store.close()
                    frontier = Frontier(folder)
            else:
                expected.append(f"http://{step}.test/{number}")
                frontier.add(expected[-1])
            assert frontier.queues.page_count == len(expected)
        assert frontier.drain() == expected
        frontier.store.close()


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.sampled_from("aaabc")), min_size=20))
def test_a_url_that_jumps_the_queue_comes_out_once(steps):
    with TemporaryDirectory() as folder:
        frontier, expected = Frontier(folder), []
        for number, (step, host) in enumerate(steps):
            if step == "take":
                assert frontier.take() == (expected.pop(0) if expected else None)
            elif step in ("commit", "resume"):
                frontier.store.commit()
                if step == "resume":
                    frontier.store.close()
                    frontier = Frontier(folder)
            else:
                expected.insert(0 if step == "first" else len(expected), f"http://{host}.test/{number}")
                frontier.add(f"http://{host}.test/{number}", first=step == "first")
        assert frontier.drain() == expected
        frontier.store.close()


def test_a_paused_host_holds_up_no_other_and_keeps_its_order(tmp_path):
    frontier = Frontier(tmp_path)
    urls = [f"http://{host}.test/{number}" for number in range(6) for host in "ab"]
    frontier.queues.host_of("http://a.test/").pace.ready_at = 10
    for url in urls:
        frontier.add(url)
    assert frontier.drain(now=9) == urls[1::2]
    assert frontier.queues.next_waking == 10
    assert frontier.drain(now=10) == urls[::2]
    frontier.store.close()


def test_a_url_jumps_the_queue_of_a_parked_host_and_a_redirect_waits_on_disk_whole(tmp_path):
    frontier = Frontier(tmp_path)
    for host in "abcc":
        frontier.add(f"http://{host}.test/{frontier.queues.page_count}")
    frontier.add("http://c.test/first", first=True)
    way = (("http://d.test/old", 301),)
    target = Ticket("http://d.test/", frontier.store.urls.number("http://d.test/"), redirects=way)
    frontier.queues.add_page(target)

    assert "http://d.test" not in frontier.queues.hosts.in_memory
    assert [frontier.take().rpartition("/")[2] for _ in range(5)] == ["first", "0", "1", "2", "3"]
    assert frontier.queues.pop(frontier.queues.next_lane(0)).redirects == way
    frontier.store.close()
