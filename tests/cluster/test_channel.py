import asyncio
import pickle

import pytest

from tests.fetch.fetching import run
from webcrawler.cluster.channel import Channel, ChannelClosedError
from webcrawler.errors import ErrorCode, FetchError


async def carry(source, target):
    batch = await source.next_batch()
    target.receive(pickle.loads(pickle.dumps(batch)))
    return batch


def test_calls_share_a_batch_and_a_slow_one_holds_back_no_other():
    async def main():
        coordinator, worker = Channel(), Channel()
        worker.handlers["sleep"] = asyncio.sleep
        slow, quick = coordinator.call("sleep", 60, "slow"), coordinator.call("sleep", 0, "s3cret")
        batch = await carry(coordinator, worker)
        assert (len(batch.messages), "s3cret" in repr(batch)) == (2, False)
        await carry(worker, coordinator)
        assert (quick.result(), slow.done(), coordinator.backlog) == ("s3cret", False, 1)
        coordinator.close()
        for call in slow, coordinator.call("sleep", 0):
            with pytest.raises(ChannelClosedError):
                await call

    run(main())


def test_errors_and_cancellations_cross():
    async def main():
        coordinator, worker, ended = Channel(), Channel(), asyncio.Event()

        async def fail():
            raise FetchError(ErrorCode.DNS, "host name not found")

        async def wait():
            try:
                await asyncio.Future()
            finally:
                ended.set()

        worker.handlers.update(fail=fail, wait=wait)
        failing, waiting = coordinator.call("fail"), coordinator.call("wait")
        await carry(coordinator, worker)
        await carry(worker, coordinator)
        assert failing.exception().code is ErrorCode.DNS
        waiting.cancel()
        await carry(coordinator, worker)
        await asyncio.wait_for(ended.wait(), 5)

    run(main())
