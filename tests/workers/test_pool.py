import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from webcrawler.workers import launch, pool
from webcrawler.workers.pool import WorkerPool


def process_id(seconds):
    time.sleep(seconds)
    return os.getpid()


def in_own_loop(coroutine):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


@pytest.mark.parametrize(("lends_own_core", "processes"), [(True, 2), (False, 1)])
def test_a_process_that_only_waits_lends_its_core_to_one_more_worker(monkeypatch, lends_own_core, processes):
    monkeypatch.setattr(pool, "_SECONDS_TO_JUDGE", 0.05)

    async def work():
        with closing(WorkerPool(process_id, 1, patience=1, lends_own_core=lends_own_core)) as workers:
            calls = []
            for _ in range(30):
                calls.append(workers.submit(0.02))
                await asyncio.sleep(0.01)
            return set(await asyncio.gather(*calls))

    assert len(in_own_loop(work())) == processes


def test_a_worker_started_ahead_is_the_pools_first_or_else_is_ended():
    async def work():
        with closing(WorkerPool(process_id, 1)) as workers:
            return await workers.submit(0)

    with launch.worker_started_ahead("json"):
        [(_, used)] = launch._started_ahead
        assert in_own_loop(work()) == used.pid
    with launch.worker_started_ahead():
        [(_, unused)] = launch._started_ahead
    assert unused.returncode is not None
