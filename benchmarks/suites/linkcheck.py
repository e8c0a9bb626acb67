"""`linkcheck` beside lychee, offline: their times on a folder, and the links that only one finds broken."""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks import BenchmarkError
from benchmarks.ours import WEBCRAWLER
from benchmarks.process import Command, Process, scratch_folder
from benchmarks.runs import USAGE_COLUMNS, Run, in_turn
from benchmarks.sites import load_sites
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

_MOST_SHOWN = 10
# A file, and a missing anchor in it or nothing where the file itself is missing.
Broken = set[tuple[str, str]]


def our_findings(output: str, root: Path) -> Broken:
    links = [urlsplit(finding["url"]) for finding in json.loads(output)["findings"]]
    return {(unquote(link.path), unquote(link.fragment)) for link in links}


def lychee_findings(output: str, root: Path) -> Broken:
    found = set()
    for errors in json.loads(output)["error_map"].values():
        for error in errors:
            link = urlsplit(error["url"])
            # A browser takes `..` at the top of a site to stay there.
            path = "/" + os.path.relpath(unquote(link.path) or "/", root).replace("../", "")
            found.add((path, unquote(link.fragment) if "fragment" in error["status"]["text"] else ""))
    return found


def commands(root: Path) -> dict[str, Command]:
    as_a_host = ["--root-dir", root, "--index-files", "index.html", "--fallback-extensions", "html"]
    offline = ["--offline", "--include-fragments", "--no-progress", "--extensions", "html"]
    return {
        "ours": [WEBCRAWLER, "linkcheck", root, "--checks", "broken_link,broken_anchor", "--json"],
        "lychee": ["lychee", *offline, *as_a_host, "--format", "json", root],
    }


def check(name: str, root: Path, findings: dict[str, Broken]) -> Run:
    read, code_of_a_finding = {"ours": (our_findings, 1), "lychee": (lychee_findings, 2)}[name]
    with scratch_folder() as folder, Process(commands(root)[name], folder) as process:
        usage = process.wait(good_codes=(0, code_of_a_finding))
        findings[name] = set() if usage.failure else read((folder / "stdout.log").read_text(), root)
        return Run(usage)


def run(plan: Plan) -> None:
    if "lychee" in plan.only and not shutil.which("lychee"):
        raise BenchmarkError("lychee is not on PATH. Install it, or run with --only ours.")
    for site in load_sites(plan.sites, plan.pages):
        findings: dict[str, Broken] = {}
        entrants = {name: partial(check, name, site.root.resolve(), findings) for name in plan.only}
        results = in_turn(entrants, plan.runs, may_rest=plan.only)
        table = Table(f"Links, {site.title}", "checker", *USAGE_COLUMNS, "broken", "that only it finds")
        for name, series in results.items():
            own = findings[name].difference(*(found for other, found in findings.items() if other != name))
            shown = [f"`{'#'.join(filter(None, link))}`" for link in sorted(own)[:_MOST_SHOWN]]
            verdict = f"**failed**: {series.failure}" if series.failure else f"{len(findings[name]):,}"
            table.row(name, *series.usage_cells(), verdict, " ".join([f"{len(own):,}", *shown]))


SUITE = Suite(
    "linkcheck beside lychee, on the manuals' folders",
    run,
    rows=("ours", "lychee"),
    sites=("python", "jdk"),
    pages=10_000,
)
