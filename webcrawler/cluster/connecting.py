"""Reaching the scheduler that CLUSTER names, or starting one."""

import asyncio
import logging
import os
import pickle
import socket
import subprocess
import time
import warnings
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any
from urllib.parse import urlsplit

from distributed import Client
from distributed.versions import VersionMismatchWarning
from scrapy.settings import BaseSettings

from webcrawler.errors import CrawlError
from webcrawler.workers.launch import start_module
from webcrawler.workers.pool import spare_cores

_LOCAL = "local"
_SECONDS_TO_LISTEN = 3  # for a scheduler that was started together with the crawl
_LOGGERS = ("distributed", "distributed.client")


def check_scheduler(settings: BaseSettings) -> None:
    """Whether anything listens there, before the crawl touches a file. Raises CrawlError."""
    address, timeout = str(settings["CLUSTER"]), settings.getfloat("CLUSTER_TIMEOUT")
    if not timeout:
        raise CrawlError("Bad CLUSTER_TIMEOUT: expected more than 0 seconds.")
    if address == _LOCAL:
        return None
    place, began = _host_and_port(address), time.monotonic()
    while True:
        try:
            return socket.create_connection(place, timeout).close()
        except OSError as error:
            if time.monotonic() - began > min(timeout, _SECONDS_TO_LISTEN):
                raise _no_scheduler(address, (error.strerror or str(error)).lower()) from None
        time.sleep(0.2)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        if url.scheme in ("tcp", "tls") and url.hostname and url.port and not (url.username or url.path):
            return url.hostname.encode("idna").decode(), url.port
    except ValueError:
        pass
    raise CrawlError("Bad CLUSTER: expected local, or a scheduler's address such as tcp://head:8786.")


def _no_scheduler(address: str, why: str) -> CrawlError:
    return CrawlError(f"No Dask scheduler answers at {address}: {why}.")


@asynccontextmanager
async def connect(settings: BaseSettings) -> AsyncIterator[Client]:
    """Raises CrawlError."""
    address, security = settings["CLUSTER"], None
    async with AsyncExitStack() as stack:
        stack.enter_context(_quietly(settings))
        if address == _LOCAL:
            size = settings.getint("WORKERS") or spare_cores()
            address, security = await stack.enter_async_context(_local_cluster(size))
        options = {"asynchronous": True, "direct_to_workers": True, "set_as_default": False}
        try:
            client = Client(
                address, security=security, timeout=settings.getfloat("CLUSTER_TIMEOUT"), **options
            )
            stack.push_async_callback(client.close)
            await client
        except Exception as error:
            cause = str(error.__cause__ or error).partition("\n")[0].rstrip(". ")
            raise _no_scheduler(address, cause or type(error).__name__) from None
        yield client


@contextmanager
def _quietly(settings: BaseSettings) -> Iterator[None]:
    """Dask answers a lost connection with tracebacks, and other versions with a table. We use a line."""
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    levels = {logger: logger.level for logger in map(logging.getLogger, _LOGGERS)}
    for logger in levels if settings["LOG_LEVEL"] != "DEBUG" else ():
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@asynccontextmanager
async def _local_cluster(size: int) -> AsyncIterator[tuple[str, Any]]:
    environment = {"DASK_LOGGING__DISTRIBUTED": "critical", **os.environ}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = start_module("webcrawler.cluster.local", [str(size)], environment, **streams)
    assert process.stdin and process.stdout
    try:
        yield await asyncio.to_thread(pickle.load, process.stdout)
    except EOFError:
        raise CrawlError("The local Dask cluster did not start.") from None
    finally:
        process.stdin.close()
        await asyncio.to_thread(process.wait)
        process.stdout.close()
