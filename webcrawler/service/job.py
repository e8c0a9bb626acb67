"""One crawl, run by the ordinary `crawl site` command in a process of its own."""

import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.service import TOKEN_VARIABLE, crawl_process
from webcrawler.store.history import progress_since
from webcrawler.store.records import Progress, timestamp
from webcrawler.workers.launch import start_module

_WATCH_SECONDS = 0.25
_SECONDS_TO_OBEY = 10


class Phase(StrEnum):
    RUNNING = "running"
    DRAINING = "draining"
    INTERRUPTING = "interrupting"
    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class Job:
    """Making one starts it. Its attributes are kept current by a thread, so reading them never waits."""

    def __init__(self, options: Options, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.url: str = options.public()["root_url"]
        self.start_time = time.time()
        self.progress = Progress()
        self.error: str | None = None
        self._started_at = timestamp()
        self._is_draining = False
        self._kill_at: float | None = None
        self._ending: Phase | None = None
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115 - closed when the process has ended
        self._process = start_module(
            crawl_process.__name__,
            _arguments(options, folder),
            # The environment is where the process list does not show the URL's password.
            {**os.environ, TOKEN_VARIABLE: "", "ROOT_URL": options.root_url or ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._messages,
        )
        assert self._process.stdin
        self._wishes = self._process.stdin
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def is_running(self) -> bool:
        return self._ending is None

    @property
    def phase(self) -> Phase:
        if self._ending:
            return self._ending
        if self._kill_at:
            return Phase.INTERRUPTING
        return Phase.DRAINING if self._is_draining or self.progress.stopped else Phase.RUNNING

    def drain(self) -> None:
        """Have the crawl queue no new link, and so finish."""
        if not self._is_draining:
            self._is_draining = True
            with suppress(BrokenPipeError, ValueError):  # it has ended, or is being interrupted
                os.write(self._wishes.fileno(), b"\n")

    def interrupt(self) -> None:
        """Have the crawl stop now, so that it can be resumed."""
        self._kill_at = self._kill_at or time.monotonic() + _SECONDS_TO_OBEY
        self._wishes.close()

    def wait(self) -> None:
        self._watcher.join()

    def _watch(self) -> None:
        code = None
        while code is None:
            with suppress(subprocess.TimeoutExpired):
                code = self._process.wait(_WATCH_SECONDS)
            with suppress(CrawlError):  # the crawl has not made its file yet
                self.progress = progress_since(self.folder, self._started_at) or self.progress
            if code is None and self._kill_at and time.monotonic() > self._kill_at:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._wishes.close()
        with self._messages:
            if code == 0:
                self._ending = Phase.FINISHED
            elif self._kill_at:
                self._ending = Phase.INTERRUPTED
            else:
                self.error, self._ending = self._cause(code), Phase.FAILED

    def _cause(self, code: int) -> str:
        if code < 0:
            return f"The crawl's process was ended by signal {-code} ({signal.strsignal(-code)})."
        self._messages.seek(0)
        lines = self._messages.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else f"The crawl's process ended with code {code}."


def _arguments(options: Options, folder: Path) -> list[str]:
    command = ["crawl", "site", "-s", "VISIT_LOG=off"]
    arguments = options.model_dump(mode="json", exclude_defaults=True, exclude={"root_url"})
    for name, value in (arguments | {"output": str(folder)}).items():
        command += ["-a", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return command
