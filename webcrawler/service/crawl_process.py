"""A crawl's process: Scrapy's command line, told what to do on standard input.

The first line holds the arguments, so that no process list shows them. After it, each byte is a command.
The end of input interrupts the crawl, so none outlives the service, however that ends.
"""

import asyncio
import json
import os
import signal
import sys
import tempfile
import threading
import time
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

DRAIN = b"d"
END = b"e"
#: The setting that holds what to fail with, where the crawl would start anew.
UNLESS_RESUMED = "SERVICE_UNLESS_RESUMED"

_AFTER_THE_SPIDERS_ADDON = 2_000_000
_end_is_asked = threading.Event()


class ServiceAddon:
    """A Scrapy add-on that ends the crawl when it is asked to, and lets no new crawl pass for a resume."""

    def __init__(self, crawler: "Crawler") -> None:
        from scrapy import signals

        _require_resume(crawler)
        self._crawler = crawler
        crawler.signals.connect(self._spider_opened, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: "Crawler") -> "ServiceAddon":
        return cls(crawler)

    def _spider_opened(self) -> None:
        self._task = asyncio.create_task(self._close_when_asked())

    async def _close_when_asked(self) -> None:
        while not _end_is_asked.is_set():
            await asyncio.sleep(0.1)
        await self._crawler.engine.close_spider_async(reason="ended_by_user", mode="fast")


def _require_resume(crawler: "Crawler") -> None:
    """By now the spider's own add-on has opened the folder, and no request has been sent."""
    from webcrawler.errors import CrawlError
    from webcrawler.parts import part
    from webcrawler.store.writer import Writer
    from webcrawler.supervisor import Supervisor

    if (complaint := crawler.settings[UNLESS_RESUMED]) and not part(crawler, Writer).is_resumed:
        part(crawler, Supervisor).close()
        raise CrawlError(complaint)


def _obey(commands: IO[bytes]) -> None:
    while command := commands.read(1):
        if command == END:
            _end_is_asked.set()
        else:
            threading.Thread(target=_ask_to_drain, daemon=True).start()
    # Before Scrapy has its handler, this ends the process outright, which the store is built to survive.
    os.kill(os.getpid(), signal.SIGTERM)


def _ask_to_drain() -> None:
    """Again and again, as a crawl that is still starting does not hear it."""
    while True:
        os.kill(os.getpid(), signal.SIGUSR1)
        time.sleep(0.05)


def _nameless_file(text: str) -> str:
    """The path of a file that goes with this process, even at `kill -9`: it may hold cookies."""
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        return f"/dev/fd/{os.dup(file.fileno())}"


def _command_line(order: dict[str, Any]) -> list[str]:
    files = {name: prefix + _nameless_file(text) for name, (prefix, text) in order["files"].items()}
    settings = {"VISIT_LOG": "off", "ADDONS": {f"{__name__}.ServiceAddon": _AFTER_THE_SPIDERS_ADDON}} | order[
        "settings"
    ]
    words = ["webcrawler", "crawl", "site"]
    for flag, values in ("-a", order["arguments"] | files), ("-s", settings):
        for name, value in values.items():
            words += [flag, f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return words


def main() -> None:
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    # Not sys.stdin, whose lock a waiting thread would hold when Python exits.
    commands = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    words = _command_line(json.loads(commands.readline()))
    threading.Thread(target=_obey, args=[commands], daemon=True).start()
    from scrapy.cmdline import execute  # slow to load, and an interruption should not wait for that

    execute(words)


if __name__ == "__main__":
    main()
