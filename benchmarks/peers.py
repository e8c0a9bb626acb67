"""The other crawlers, each installed in an environment of its own."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import CACHE, PROGRAMS
from benchmarks.machine import require_program
from benchmarks.table import progress


@dataclass(frozen=True)
class Peer:
    title: str
    packages: tuple[str, ...]
    program: str  # in programs/; it takes the start URL and the number of requests at once

    @property
    def home(self) -> Path:
        return CACHE / "peers" / Path(self.program).stem

    @property
    def uses_node(self) -> bool:
        return self.program.endswith(".mjs")

    def install(self) -> None:
        record = self.home / "installed.txt"
        wanted = " ".join(self.packages)
        if not record.exists() or record.read_text() != wanted:
            progress(f"Installing {wanted}")
            self.home.mkdir(parents=True, exist_ok=True)
            for step in self._installation():
                subprocess.run(step, check=True, stdout=sys.stderr)
            record.write_text(wanted)
        shutil.copy(PROGRAMS / self.program, self.home)  # Node looks for packages beside the program

    def _installation(self) -> list[list[str | Path]]:
        if self.uses_node:
            npm = require_program("npm", package="npm")
            return [[npm, "install", "--silent", "--no-package-lock", "--prefix", self.home, *self.packages]]
        return [
            [sys.executable, "-m", "venv", self.home],
            [self.home / "bin/pip", "install", "--quiet", "--compile", *self.packages],
        ]

    def command(self, url: str, at_once: int) -> list[str | Path]:
        interpreter = "node" if self.uses_node else self.home / "bin/python"
        return [interpreter, self.home / self.program, url, str(at_once)]


PEERS = {
    "stock": Peer("stock CrawlSpider", ("scrapy==2.20.0",), "stock_spider.py"),
    "crawlee": Peer("Crawlee, ParselCrawler", ("crawlee[parsel]==1.11.0",), "crawlee_parsel.py"),
    "node": Peer("crawler (Node)", ("crawler@2.1.1",), "node_crawler.mjs"),
    # Later versions of spider-rs come without a Linux build.
    "spider-rs": Peer("spider-rs", ("@spider-rs/spider-rs@0.0.157",), "spider_rs.mjs"),
}
STOCK_PLAYWRIGHT = Peer(
    "stock scrapy-playwright", ("scrapy==2.20.0", "scrapy-playwright==0.0.48"), "playwright_spider.py"
)
