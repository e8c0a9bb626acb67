from webcrawler.frontier.hosts import Host
from webcrawler.frontier.pacing import Pace
from webcrawler.frontier.slow_hosts import SlowHostShare
from webcrawler.store.records import Ticket


def test_slow_hosts_get_half_the_slots_until_no_other_host_uses_the_rest():
    share, downloading = SlowHostShare(slots=4), set()
    slow, quick = (Host(f"http://{name}.test", Pace()) for name in ("slow", "quick"))

    def send(host):
        share.sent(ticket := Ticket(f"{host.origin}/"), host)
        return ticket

    def tick(times, beside=None):
        freed = set()
        for _ in range(times):
            if beside:
                send(beside)
            freed |= share.tick(downloading.__contains__)
        return freed

    downloading.add(send(slow))
    tick(10, beside=quick)
    assert (slow.is_slow, quick.is_slow, share.must_wait(slow)) == (True, False, False)

    downloading.add(send(slow))
    assert (share.must_wait(slow), share.must_wait(quick), share.extra_slots) == (True, False, 0)
    assert tick(20, beside=quick) == set()
    assert tick(10) == {slow} and not share.must_wait(slow)

    downloading.clear()
    tick(1)
    assert slow.is_slow
    tick(1, beside=slow)
    assert not slow.is_slow
