"""How soon the service answers: its status during a crawl, and each page of its web interface."""

import math
import re
import time
from collections import deque
from collections.abc import Iterator
from statistics import median
from urllib.error import HTTPError
from urllib.parse import parse_qs, urldefrag, urlencode, urljoin, urlsplit

from parsel import Selector

from benchmarks import BenchmarkError
from benchmarks.nginx import serve
from benchmarks.ours import Service, service
from benchmarks.process import scratch_folder
from benchmarks.sites import load_sites, words_of
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

READ_ONLY_PATHS = ("/ui", "/view")
MOST_PAGES = 60


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f}"


def report_status(title: str, waits: list[float]) -> None:
    table = Table(f"Status during a crawl, {title}", "answers", "median ms", "95th percentile ms", "worst ms")
    percentile = sorted(waits)[math.ceil(len(waits) * 0.95) - 1]
    table.row(str(len(waits)), *map(milliseconds, (median(waits), percentile, max(waits))))


def targets_on(page: str, markup: bytes, keyword: str) -> Iterator[str]:
    """Where the page's links and frames lead, and its GET forms with the keyword typed in."""
    document = Selector(body=markup)
    hrefs = document.css("a::attr(href), iframe::attr(src)").getall()
    for form in document.xpath("//form[not(@method) or @method='get']"):
        fields = {
            field.attrib["name"]: field.attrib.get("value") or keyword for field in form.css("input[name]")
        }
        for menu in form.css("select[name]"):
            fields[menu.attrib["name"]] = (menu.css("[selected]") or menu.css("option")).attrib.get(
                "value", ""
            )
        hrefs.append(f"{form.attrib.get('action', '')}?{urlencode(fields)}")
    base = document.css("base::attr(href)").get(page)  # a stored page's links lead to its own site
    targets = (urldefrag(urljoin(base, href)).url for href in hrefs)
    return (target for target in targets if target.startswith(READ_ONLY_PATHS))


def kind_of(target: str) -> tuple[str, ...]:
    """Targets that differ only in numbers and query values open the same screen."""
    parts = urlsplit(target)
    return (re.sub(r"\d+", "0", parts.path), *sorted(parse_qs(parts.query)))


def timed_fetch(running: Service, target: str) -> tuple[float, str, bytes]:
    asked = time.perf_counter()
    media_type, content = running.fetch(target)
    return time.perf_counter() - asked, media_type, content


def report_pages(title: str, running: Service, keyword: str, runs: int) -> None:
    table = Table(f"Web interface, {title}", "page", "first use, ms", "later, ms", "kB", "type")
    queue, seen = deque(["/ui"]), {kind_of("/ui")}
    while queue:
        target = queue.popleft()
        try:
            first, media_type, content = timed_fetch(running, target)
        except HTTPError as error:
            table.row(f"`{target}`", f"**failed**: {error.code}", "", "", "")
            continue
        # A download is an export, which the commands suite times.
        is_screen = media_type == "text/html"
        later = (
            milliseconds(median(timed_fetch(running, target)[0] for _ in range(runs))) if is_screen else ""
        )
        table.row(f"`{target}`", milliseconds(first), later, f"{len(content) / 1000:,.0f}", media_type)
        for link in targets_on(target, content, keyword) if is_screen else ():
            if kind_of(link) not in seen and len(seen) < MOST_PAGES:
                seen.add(kind_of(link))
                queue.append(link)


def run(plan: Plan) -> None:
    for site in load_sites(plan.sites, plan.pages):
        [keyword] = words_of(site, 1)
        with serve(site) as server, scratch_folder() as folder, service(folder) as running:
            waits = running.crawl(server, keyword)
            if error := running.status()["error"]:
                raise BenchmarkError(f"The crawl failed: {error}")
            if "status" in plan.only:
                report_status(site.title, waits)
            if "ui" in plan.only:
                running.crawl(server, keyword)  # so that the diff has two crawls to compare
                report_pages(site.title, running, keyword, plan.runs)


SUITE = Suite(
    "how soon the service and its web interface answer",
    run,
    rows=("status", "ui"),
    sites=("jdk",),
    pages=10_000,
)
