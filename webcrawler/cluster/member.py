"""The coordinator's connection to its actor on one worker."""

import asyncio
import pickle
from collections import Counter
from contextlib import suppress
from typing import Any
from uuid import uuid4

from distributed import Client

from webcrawler.cluster.actor import CrawlActor
from webcrawler.cluster.channel import Channel, ChannelClosedError
from webcrawler.cluster.records import Setup
from webcrawler.cluster.release import release


class UnfitWorkerError(Exception):
    """Its message completes "The worker at ADDRESS ..."."""


class Member:
    """Batches go straight to the worker, so neither the scheduler nor its dashboard sees a request."""

    def __init__(self, address: str, cores: int, done: Counter[str]) -> None:
        self.address, self.cores = address, cores
        self.channel = Channel()
        #: How many orders of each kind it has finished.
        self.done = done
        #: Heartbeats since it last answered.
        self.silence = 0
        self.lacks_browser = False
        self._actor_task: Any = None
        self._carriers: list[asyncio.Task[None]] = []

    @property
    def load(self) -> float:
        return self.channel.backlog / self.cores

    async def open(self, client: Client, setup: Setup) -> None:
        """Raises UnfitWorkerError, or OSError or ChannelClosedError where the worker has gone."""
        await self._check_release(client)
        # As bytes, so that the scheduler need not have webcrawler installed.
        arguments = pickle.loads, pickle.dumps(CrawlActor())
        key = f"webcrawler-{uuid4().hex}"
        self._actor_task = client.submit(*arguments, key=key, workers=[self.address], actor=True)
        with client.as_current():
            actor = await self._actor_task
            start, put, take = actor.start, actor.put, actor.take
        await start(self.cores)
        self._carriers = [asyncio.create_task(each) for each in (self._send(put), self._receive(take))]
        try:
            await self.channel.call("set_up", setup)
        except ChannelClosedError:
            raise
        except Exception as error:  # the user's extractors may raise anything as they load
            raise UnfitWorkerError(f"cannot load the crawl: {type(error).__name__}: {error}") from None

    async def _check_release(self, client: Client) -> None:
        try:
            theirs = (await client.run(release, workers=[self.address]))[self.address]
        except ImportError:
            raise UnfitWorkerError(f"lacks version {release()} of webcrawler") from None
        if theirs != release():
            raise UnfitWorkerError(f"has version {theirs} of webcrawler, and this is {release()}")

    def close(self) -> None:
        self.channel.close()
        for task in self._carriers:
            task.cancel()
        if self._actor_task:
            self._actor_task.release()

    async def _send(self, put: Any) -> None:
        """One batch is on its way at a time, so they grow with the load and cost nothing without it."""
        with suppress(Exception):
            while True:
                await put(await self.channel.next_batch())
        self.channel.close()

    async def _receive(self, take: Any) -> None:
        with suppress(Exception):
            while True:
                self.channel.receive(await take())
                self.silence = 0
        self.channel.close()
