"""The service's one crawl at a time."""

import threading
from pathlib import Path

from webcrawler.options.arguments import Options
from webcrawler.service.job import Job
from webcrawler.service.refusals import BadRequest, Conflict
from webcrawler.store.lock import is_being_crawled


class Runner:
    def __init__(self) -> None:
        #: The crawl that is running, or else the last one, until the status is reset.
        self.job: Job | None = None
        self._lock = threading.Lock()

    def start(self, options: Options, folder: Path) -> None:
        with self._lock:
            self._require_idle()
            try:
                if is_being_crawled(folder):
                    raise Conflict("Another process is crawling this site. Wait for it to end.")
                self.job = Job(options, folder)
            except OSError as error:
                raise BadRequest(f"Cannot start the crawl: {error.strerror}.") from None

    def stop(self, *, now: bool) -> None:
        if (job := self.job) and now:
            job.interrupt()
        elif job:
            job.drain()

    def reset(self) -> None:
        with self._lock:
            self._require_idle()
            self.job = None

    def close(self) -> None:
        """Interrupt the crawl, and return when its process is gone."""
        if job := self.job:
            job.interrupt()
            job.wait()

    def _require_idle(self) -> None:
        if self.job and self.job.is_running:
            raise Conflict("A crawl is running. Stop it, or wait for it to end.")
