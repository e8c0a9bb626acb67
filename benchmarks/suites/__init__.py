"""One module a suite. Each has `SUITE`, which says what it measures and what can be chosen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.peers import Peer


@dataclass(frozen=True)
class Plan:
    """What the command line asks of a suite."""

    only: list[str]
    runs: int
    pages: int
    sites: list[str] = field(default_factory=list)
    folder: Path | None = None


@dataclass(frozen=True)
class Suite:
    about: str
    run: Callable[[Plan], None]
    rows: Sequence[str]
    pages: int  # the default size of its generated site
    sites: Sequence[str] = ()
    runs: int = 3
    peers: Mapping[str, Peer] = field(default_factory=dict)  # by row
    folder_help: str | None = None
