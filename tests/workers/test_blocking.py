import os

import pytest

from webcrawler.workers.blocking import map_on_every_core


def numbers_and_process(batch):
    return [(number, os.getpid()) for number in batch]


@pytest.mark.parametrize("is_read_late", [False, True])
def test_results_keep_their_order_and_only_this_process_takes_an_item_that_stands_out(is_read_late):
    huge = {500: 300_000, 1200: 9_000_000, 2900: 300_000}
    found = list(
        map_on_every_core(
            numbers_and_process, range(3000), lambda number: huge.get(number, 1000), is_read_late=is_read_late
        )
    )
    assert [number for number, _ in found] == list(range(3000))
    assert {found[number][1] for number in huge} == {os.getpid()}
