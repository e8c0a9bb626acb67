import os

from webcrawler.workers.blocking import map_on_every_core


def test_results_keep_their_order_and_only_this_process_takes_an_item_that_stands_out():
    huge = {500: 300_000, 1200: 9_000_000, 2900: 300_000}
    # A worker cannot import this module, so the function is a built-in one.
    items = [f"{number}, __import__('os').getpid()" for number in range(3000)]
    found = list(map_on_every_core(eval, items, lambda item: huge.get(int(item.partition(",")[0]), 1000)))
    assert [number for number, _ in found] == list(range(3000))
    assert {found[number][1] for number in huge} == {os.getpid()}
