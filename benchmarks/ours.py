"""How the benchmarks start webcrawler: from the command line, and as a service."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.machine import is_isolated
from benchmarks.nginx import Server, free_port, wait_for_port
from benchmarks.process import Process

WEBCRAWLER = Path(sys.executable).with_name("webcrawler")
AT_ONCE = 16
CRAWL_FOLDER = "crawl"


def default_render(server: Server) -> str:
    """A browser would load a manual's scripts from the internet, unless that is out of reach."""
    return "never" if server.site.links_to_internet and not is_isolated() else "auto"


def crawl_command(server: Server, *, feed: str | None = "pages.jsonl", **options: object) -> list[str | Path]:
    """A crawl with the defaults. Upper-case options are settings, and the others `-a` arguments."""
    defaults = {
        "root_url": server.url,
        "output": CRAWL_FOLDER,
        "render": default_render(server),
        "CONCURRENT_REQUESTS": AT_ONCE,
    }
    command: list[str | Path] = [WEBCRAWLER, "crawl", "site", *(["-O", feed] if feed else [])]
    for name, value in (defaults | options).items():
        command += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    return command


@dataclass
class Service:
    process: Process
    origin: str

    _opener = build_opener(ProxyHandler({}))

    def fetch(self, target: str, body: object = None) -> tuple[str, bytes]:
        """GET the target, or POST the body to it, and return the answer's media type and content."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.origin + target, data, {"Content-Type": "application/json"})
        with self._opener.open(request) as answer:
            return answer.headers.get_content_type(), answer.read()

    def status(self) -> Any:
        return json.loads(self.fetch("/")[1])

    def crawl(self, server: Server, keyword: str) -> list[float]:
        """Crawl the site to its end, and return how many seconds each status answer took meanwhile."""
        order = {"url": server.url, "keywords": [keyword], "render": default_render(server)}
        self.fetch("/crawler", order | {"searchOnlyHostnames": ["127.0.0.1"]})
        waits: list[float] = []
        while True:
            asked = time.perf_counter()
            if not self.status()["inProgress"]:
                return waits
            waits.append(time.perf_counter() - asked)
            time.sleep(0.1)


@contextmanager
def service(folder: Path) -> Iterator[Service]:
    port = free_port()
    with Process([WEBCRAWLER, "serve", "--port", str(port)], folder, CONCURRENT=str(AT_ONCE)) as process:
        wait_for_port(port, process)
        yield Service(process, f"http://127.0.0.1:{port}")
