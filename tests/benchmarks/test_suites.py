"""Each suite runs on a tiny site and gets every page. No speed is asserted."""

import shutil
import sys
from pathlib import Path

import pytest

from benchmarks.machine import SEARCH_PATH

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not shutil.which("nginx", path=SEARCH_PATH), reason="nginx is not installed")


@pytest.fixture
def bench(cli):
    """Run a suite once, and return its tables' rows by their first cell."""

    def run(arguments):
        argv = [sys.executable, "-m", "benchmarks", *arguments.split(), "--runs", "1"]
        output = cli.spawn(*argv, env={"PYTHONPATH": str(ROOT)}).wait().stdout
        assert "**" not in output, output
        rows = [line.strip("| ").split(" | ") for line in output.splitlines() if line.startswith("|")]
        return {first: rest for first, *rest in rows}

    return run


def test_peers(bench):
    assert bench("peers --only ours --sites small --pages 40")["webcrawler"][-1] == "40"


def test_features(bench):
    assert bench("features --only https --pages 40")["HTTPS with gzip"][-1] == "40"


def test_latency(bench):
    rows = bench("latency --only http h2 10 --pages 40")
    assert [rows[name][-1] for name in ("HTTP/1.1", "HTTP/2 over TLS")] == ["40"] * 2


def test_scale(bench):
    assert bench("scale --only whole --pages 2000")["1"][-1] == "2,000"


def test_broad(bench):
    assert bench("broad --only robots --pages 30")["a host for each URL"][-1] == "30"


def test_commands(bench):
    rows = bench("commands --only diff --sites one-page --pages 0")
    assert {"the crawl (pages: 1)", "`diff`"} <= rows.keys()


def test_service(bench):
    rows = bench("service --sites small --pages 20")
    assert rows["`/ui`"][-1] == "text/html"
    assert any("search" in page for page in rows)
