"""One crawl that was asked for: it waits its turn, and then runs `crawl site` in a process of its own."""

import json
import os
import secrets
import signal
import subprocess
import threading
import time
from collections import deque
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.service import TOKEN_VARIABLE, crawl_process
from webcrawler.service.folder_settings import save_list
from webcrawler.service.plans import Plan, file_prefix
from webcrawler.store import database
from webcrawler.store.browsing import crawl_saved_since
from webcrawler.store.records import Progress, timestamp
from webcrawler.workers.launch import start_module

_WATCH_SECONDS = 0.25
_SECONDS_TO_OBEY = 10
# No request may have the service's own secrets sent to a site of its choice.
_NOT_INHERITED = {TOKEN_VARIABLE, "LOGIN_PASSWORD", "ROOT_URL"}


class Phase(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DRAINING = "draining"
    ENDING = "ending"
    INTERRUPTING = "interrupting"
    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"  # before it stored a page
    FAILED = "failed"

    @property
    def has_ended(self) -> bool:
        return self in (Phase.FINISHED, Phase.INTERRUPTED, Phase.CANCELLED, Phase.FAILED)


class Job:
    """A thread keeps its attributes current, so reading them never waits."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        #: Random, so that a tab left open over a restart names no job of the new service.
        self.id = secrets.token_hex(8)
        self.plan = plan
        self.folder = folder
        self.start_time = time.time()
        self.progress = Progress()
        #: The crawl's id in its folder, from its first page on.
        self.crawl_id: int | None = None
        self.crawl_started_at = plan.resumes
        #: Whether the user has seen how it ended, or a later job has taken its place.
        self.is_dismissed = False
        self.error: str | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._commands: list[bytes] = []  # those that it has been sent
        self._kill_at: float | None = None
        self._ending: Phase | None = None
        self._has_ended = threading.Event()
        self._lock = threading.RLock()

    @property
    def is_active(self) -> bool:
        """Whether it is waiting or running."""
        return self._ending is None

    @property
    def is_running(self) -> bool:
        return self.is_active and self._process is not None

    @property
    def phase(self) -> Phase:
        if self._ending:
            return self._ending
        if not self._process:
            return Phase.WAITING
        if self._kill_at:
            return Phase.INTERRUPTING
        if crawl_process.END in self._commands:
            return Phase.ENDING
        return Phase.DRAINING if self._commands or self.progress.stopped else Phase.RUNNING

    def start(self) -> None:
        with self._lock:
            if self.phase != Phase.WAITING:
                return
            try:
                self._start_process()
            except CrawlError as error:
                self.fail(str(error))

    def drain(self) -> None:
        """Have the crawl queue no new link, and so finish."""
        self._command(crawl_process.DRAIN)

    def end(self) -> None:
        """Have the crawl finish now, and leave what is queued."""
        if self.crawl_id:
            self._command(crawl_process.END)
        else:
            self.interrupt()

    def interrupt(self) -> None:
        """Have the crawl stop now, so that it can be resumed. One that is waiting is cancelled."""
        with self._lock:
            if not self._process:
                self._conclude(Phase.CANCELLED)
            elif self._process.stdin and self.is_active:
                self._kill_at = self._kill_at or time.monotonic() + _SECONDS_TO_OBEY
                with suppress(BrokenPipeError):
                    self._process.stdin.close()

    def fail(self, cause: str) -> None:
        with self._lock:
            self.error = self.error or cause
            self.interrupt()

    def wait(self, seconds: float | None = None) -> bool:
        """Return True when it has ended, or False after `seconds`."""
        return self._has_ended.wait(seconds)

    def _start_process(self) -> None:
        plan, started_at = self.plan, timestamp()
        arguments = plan.arguments | {"output": str(self.folder)}
        files = {name: (file_prefix(name), upload.text) for name, upload in plan.uploads.items()}
        if files.pop("urls", None):
            arguments["urls"] = str(save_list(self.folder, plan.uploads["urls"]))
        with database.explained("start a crawl into", self.folder):
            self._process = start_module(
                crawl_process.__name__,
                environment={name: os.environ[name] for name in os.environ.keys() - _NOT_INHERITED},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
        self.start_time = time.time()
        order = {"arguments": arguments, "files": files, "settings": plan.settings}
        self._send(json.dumps(order).encode() + b"\n")
        threading.Thread(target=self._watch, args=[self._process, started_at], daemon=True).start()

    def _command(self, command: bytes) -> None:
        with self._lock:
            if not self._process:
                self._conclude(Phase.CANCELLED)
            elif command not in self._commands:
                self._commands.append(command)
                self._send(command)

    def _send(self, data: bytes) -> None:
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError, ValueError):  # it has ended, or is being interrupted
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _watch(self, process: subprocess.Popen[bytes], started_at: str) -> None:
        assert process.stdin and process.stderr
        last_line: deque[bytes] = deque(maxlen=1)
        listener = threading.Thread(
            target=last_line.extend, args=[filter(bytes.strip, process.stderr)], daemon=True
        )
        listener.start()
        code = None
        while code is None:
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(_WATCH_SECONDS)
            self._read_progress(started_at)
            if code is None and self._kill_at and time.monotonic() > self._kill_at:
                os.killpg(process.pid, signal.SIGKILL)
        listener.join(_SECONDS_TO_OBEY)  # a worker that outlives the process holds the pipe open
        with self._lock:
            with suppress(BrokenPipeError):
                process.stdin.close()
            if code == 0:
                self._conclude(Phase.FINISHED)
            elif self._kill_at:
                self._conclude(Phase.INTERRUPTED if self.crawl_id else Phase.CANCELLED)
            else:
                self.error = self.error or _cause(code, b"".join(last_line))
                self._conclude(Phase.FAILED)

    def _read_progress(self, started_at: str) -> None:
        if self.crawl_id and not (self.folder / database.FILE_NAME).exists():
            # The process would go on fetching into a file that nobody can open.
            self.fail("The crawl's folder was deleted or moved while it ran.")
        with suppress(CrawlError):  # the crawl has not made its file yet
            if saved := crawl_saved_since(self.folder, started_at):
                self.progress = saved.progress
                if saved.progress.started:
                    self.crawl_started_at, self.crawl_id = saved.started_at, saved.id

    def _conclude(self, ending: Phase) -> None:
        self._ending = self._ending or (Phase.FAILED if self.error else ending)
        self._has_ended.set()


def _cause(code: int, last_line: bytes) -> str:
    if code < 0:
        return f"The crawl's process was ended by signal {-code} ({signal.strsignal(-code)})."
    return last_line.decode(errors="replace").strip() or f"The crawl's process ended with code {code}."
