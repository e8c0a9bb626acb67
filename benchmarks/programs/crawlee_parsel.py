"""Crawlee at its quickest: storage in memory, and full concurrency from the first request."""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient


async def follow_links(context: ParselCrawlingContext) -> None:
    await context.enqueue_links(strategy="same-origin")


async def main(url: str, at_once: int) -> None:
    crawler = ParselCrawler(
        request_handler=follow_links,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=at_once, desired_concurrency=at_once, max_concurrency=at_once
        ),
        configure_logging=False,
    )
    await crawler.run([url])


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
