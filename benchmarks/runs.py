"""Crawls taken in turn, their medians, and whether they fetched every page."""

from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Self

from benchmarks.nginx import Hit, Server
from benchmarks.process import Command, Process, Usage, scratch_folder
from benchmarks.table import megabytes, progress

USAGE_COLUMNS = ("runs", "wall s", "CPU s", "peak MB")
LONG_SECONDS = 20


@dataclass
class Run:
    usage: Usage
    hits: list[Hit] = field(default_factory=list)

    @cached_property
    def pages(self) -> set[str]:
        return {hit.page for hit in self.hits if hit.page}

    @property
    def fetching_seconds(self) -> float:
        """From the first request to the last answer."""
        return self.hits[-1].answered - self.hits[0].asked if self.hits else float("nan")


def run_in(folder: Path, server: Server, command: Command, **environment: str) -> Run:
    with Process(command, folder, **server.environment, **environment) as process:
        return Run(process.wait(), server.take_hits())


def run_afresh(server: Server, command: Command, **environment: str) -> Run:
    with scratch_folder() as folder:
        return run_in(folder, server, command, **environment)


class Series(list[Run]):
    """Runs of the same work."""

    @property
    def seconds(self) -> float:
        return median(run.usage.seconds for run in self)

    @property
    def has_run_long(self) -> bool:
        return sum(run.usage.seconds for run in self) > LONG_SECONDS

    @property
    def failure(self) -> str | None:
        return next((run.usage.failure for run in self if run.usage.failure), None)

    def usage_cells(self) -> list[str]:
        cpu_seconds = median(run.usage.cpu_seconds for run in self)
        peak_memory = median(run.usage.peak_memory for run in self)
        return [str(len(self)), f"{self.seconds:.2f}", f"{cpu_seconds:.2f}", megabytes(peak_memory)]

    def fault(self, expected: Set[str] | int) -> str | None:
        """Why the series does not count, given the pages that each run should fetch, or their number."""
        if self.failure:
            return self.failure
        if isinstance(expected, int):
            missing = expected - min(len(run.pages) for run in self)
            return f"{missing:,} missing" if missing > 0 else None
        missed = max((expected - run.pages for run in self), key=len)
        return f"{len(missed):,} missing, such as /{min(missed).partition('/')[2]}" if missed else None

    def ratio_cell(self, other: Self | None, expected: Set[str] | int) -> str:
        """This series' time over the other's, where both count."""
        if other is None or self.fault(expected) or other.fault(expected):
            return ""
        return f"{self.seconds / other.seconds:.2f}"

    def pages_cell(self, expected: Set[str] | int) -> str:
        fewest = f"{min(len(run.pages) for run in self):,}"
        fault = self.fault(expected)
        return f"{fewest} (**does not count**: {fault})" if fault else fewest


def in_turn(
    entrants: Mapping[str, Callable[[], Run]], runs: int, *, may_rest: Collection[str] = ()
) -> dict[str, Series]:
    """Alternate the entrants, so that the machine's moods touch them alike.

    One that `may_rest` takes no more turns once it has run long.
    """
    results = {name: Series() for name in entrants}
    for _ in range(runs):
        for name, series in results.items():
            if name in may_rest and series.has_run_long:
                continue
            series.append(run := entrants[name]())
            progress(f"{name}: {summary(run)}")
    return results


def summary(run: Run) -> str:
    usage = run.usage
    pages = f", {len(run.pages):,} pages" if run.hits else ""
    failure = f", {usage.failure}" if usage.failure else ""
    memory = megabytes(usage.peak_memory)
    return f"{usage.seconds:.2f} s, {usage.cpu_seconds:.2f} s of CPU, {memory} MB{pages}{failure}"
