"""Run a program, and measure it together with every process that it starts."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import psutil

Command = Sequence[str | Path]

SAMPLE_SECONDS = 0.05
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHON", "SCRAPY")) and not name.lower().endswith("_proxy")
}


@dataclass(frozen=True)
class Usage:
    started: float  # since the epoch, as in the server's log
    seconds: float
    cpu_seconds: float
    memory: Mapping[float, int]  # resident bytes of all the processes, by the time of the sample
    failure: str | None

    @property
    def peak_memory(self) -> int:
        return max(self.memory.values(), default=0)


class Process:
    """Starts `command` in `folder`, where its output goes to files. Leaving the `with` block ends it."""

    def __init__(self, command: Command, folder: Path, **environment: str) -> None:
        self.cpu_seconds = 0.0
        self._errors = folder / "stderr.log"
        self._memory: dict[float, int] = {}
        self._known_pids: list[int] = []
        self._ended = threading.Event()
        with (folder / "stdout.log").open("wb") as out, self._errors.open("wb") as errors:
            self._started = time.time()
            self._popen = subprocess.Popen(
                command, cwd=folder, env=ENVIRONMENT | environment, stdout=out, stderr=errors
            )
        self.pid = self._popen.pid
        self._root = psutil.Process(self.pid)
        self._family = {self._root}
        self._sampler = threading.Thread(target=self._keep_sampling, daemon=True)
        self._sampler.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop_sampling()
        self._kill_family()
        self._popen.wait()

    def wait(self, good_codes: Sequence[int] = (0,)) -> Usage:
        _, status, resources = os.wait4(self._popen.pid, 0)
        seconds = time.time() - self._started
        self._popen.returncode = code = os.waitstatus_to_exitcode(status)
        self.stop_sampling()
        # The kernel's count is exact, but leaves out a child that nobody waited for.
        cpu_seconds = max(resources.ru_utime + resources.ru_stime, self.cpu_seconds)
        failure = None if code in good_codes else f"exit code {code}: {self.last_words()}"
        return Usage(self._started, seconds, cpu_seconds, self._memory, failure)

    def kill(self) -> Usage:
        """End it as `kill -9` does."""
        self._kill_family()
        return self.wait(good_codes=(0, -9))

    def is_running(self) -> bool:
        return self._root.status() != psutil.STATUS_ZOMBIE

    def has_said(self, words: str) -> bool:
        return words in self._errors.read_text(errors="replace")

    def last_words(self) -> str:
        return self._errors.read_text(errors="replace").strip().rpartition("\n")[2]

    def stop_sampling(self) -> None:
        self._ended.set()
        self._sampler.join()

    def _kill_family(self) -> None:
        for member in self._family:
            with suppress(psutil.NoSuchProcess):
                member.kill()

    def _keep_sampling(self) -> None:
        while not self._ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                self._update_family()
                self._sample()

    def _update_family(self) -> None:
        """Looking for children reads all of /proc, so it is done only when a process has come or gone."""
        if (pids := psutil.pids()) != self._known_pids:
            self._known_pids = pids
            alive = {member for member in self._family if member.is_running()}
            self._family = alive | set(self._root.children(recursive=True))

    def _sample(self) -> None:
        self._memory[time.time()] = sum(member.memory_info().rss for member in self._family)
        times = [member.cpu_times() for member in self._family]
        spent = sum(own.user + own.system + own.children_user + own.children_system for own in times)
        self.cpu_seconds = max(self.cpu_seconds, spent)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="webcrawler-bench-") as name:
        yield Path(name)
