from pydispatch import dispatcher
from scrapy import signals
from scrapy.extensions.corestats import CoreStats

from webcrawler.signals import QuickSignals, heard_signals


class Stats:
    count = 0

    def inc_value(self, name):
        self.count += 1


def sending():
    stats = Stats()
    manager, core = QuickSignals(stats), CoreStats(stats)
    manager.connect(core.response_received, signals.response_received)
    return manager, core, lambda: manager.send_catch_log(signals.response_received, response=1, spider=None)


def test_a_receiver_that_joins_or_leaves_in_mid_crawl_is_noticed():
    (manager, core, send), heard = sending(), []

    def receiver(response):
        heard.append(response)

    send()
    manager.connect(receiver, signals.response_received)
    send()
    manager.disconnect(receiver, signals.response_received)
    send()
    assert (core.stats.count, heard) == (3, [1])


def test_a_receiver_for_any_sender_hears_too():
    (manager, core, send), heard = sending(), []

    def receiver(response):
        heard.append(response)

    dispatcher.connect(receiver, signals.response_received)
    dispatcher.connect(receiver, signals.bytes_received)
    send()
    assert signals.bytes_received in heard_signals(manager.sender)
    del receiver
    send()
    assert (core.stats.count, heard) == (2, [1])


def test_a_receiver_that_fails_is_logged(caplog):
    _, core, send = sending()
    core.stats = None
    send()
    assert caplog.records[0].exc_info[0] is AttributeError
