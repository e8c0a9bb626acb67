"""Benchmarks against nginx on loopback: `python -m benchmarks --help`."""

from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")
CACHE = Path(__file__).with_name(".cache")  # the peers' environments and the generated sites


class BenchmarkError(Exception):
    """Ends the benchmark with a message and no traceback."""
