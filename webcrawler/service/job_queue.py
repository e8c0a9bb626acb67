"""The service's crawls: several sites at once, one crawl of each, and the rest in the order they came."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from webcrawler.service.job import Job, Phase
from webcrawler.service.plans import Plan, scope_of
from webcrawler.service.refusals import BadRequest, Conflict
from webcrawler.store.lock import is_being_crawled
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import urls

AT_ONCE = 3
_LOOK_SECONDS = 0.25
_MOST_ENDED = 100


class JobQueue:
    """`on_end` is called with each job that has ended, in a thread of its own."""

    def __init__(self, at_once: int = AT_ONCE, on_end: Callable[[Job], None] = lambda job: None) -> None:
        #: Oldest first. The list is replaced and never changed, so it is read without a lock.
        self.jobs: list[Job] = []
        self._at_once = at_once
        self._on_end = on_end
        self._lock = threading.RLock()
        self._is_closed = threading.Event()
        threading.Thread(target=self._keep_starting, daemon=True).start()

    @property
    def current(self) -> Job | None:
        """The job that the API speaks of: the oldest that is running or waiting, or else the last."""
        jobs = [job for job in self.jobs if not job.is_dismissed]
        candidates = [job for job in jobs if job.is_running] or [job for job in jobs if job.is_active]
        return next(iter(candidates or jobs[-1:]), None)

    def find(self, job_id: str) -> Job | None:
        return next((job for job in self.jobs if job.id == job_id), None)

    def submit(self, plan: Plan, folder: Path) -> Job:
        """Start a crawl as soon as there is room. The same one, asked for twice, is one job."""
        with self._lock:
            twins = (
                job for job in self.jobs if job.phase in (Phase.WAITING, Phase.RUNNING) and job.plan == plan
            )
            job = next((job for job in twins if job.folder == folder), None) or self._add(plan, folder)
            self._start_waiting()
            return job

    def start_alone(self, plan: Plan, folder: Path) -> Job:
        """Start a crawl now. Raises Conflict where any other is under way."""
        with self._lock:
            self._require_idle()
            try:
                if is_being_crawled(folder):
                    raise Conflict("Another process is crawling this site. Wait for it to end.")
            except OSError as error:
                raise BadRequest(f"Cannot start the crawl: {error.strerror}.") from None
            job = self._add(plan, folder)
            job.start()
            return job

    def waits_for(self, job: Job) -> str | None:
        """Why a waiting job cannot start yet, if it cannot."""
        running = [each for each in self.jobs if each.is_running]
        if any(each.folder == job.folder or _host_of(each) == _host_of(job) for each in running):
            return "the other crawl of this site"
        if len(running) >= self._at_once:
            return "one of the running crawls"
        with suppress(OSError):  # the crawl will say what is wrong with the folder
            if is_being_crawled(job.folder):
                return "another program's crawl of this site"
        return None

    def job_of(self, crawl: StoredCrawl) -> Job | None:
        """The last job that worked on a stored crawl. Its plan has the secrets that the store lacks."""
        jobs = (job for job in reversed(self.jobs) if job.folder == crawl.folder)
        return next((job for job in jobs if job.crawl_started_at == crawl.started_at), None)

    def reset(self) -> None:
        with self._lock:
            self._require_idle()
            self.jobs = []

    def close(self) -> None:
        """Interrupt every crawl, and return when their processes are gone."""
        with self._lock:
            self._is_closed.set()
            for job in self.jobs:
                job.interrupt()
        for job in self.jobs:
            job.wait()

    def _add(self, plan: Plan, folder: Path) -> Job:
        job = Job(plan, folder)
        for earlier in self.jobs:
            if not earlier.is_active and scope_of(earlier.plan.public) == scope_of(plan.public):
                earlier.is_dismissed = True
        forgotten = [each for each in self.jobs if not each.is_active][:-_MOST_ENDED]
        self.jobs = [*(each for each in self.jobs if each not in forgotten), job]
        threading.Thread(target=self._tell_of_end, args=[job], daemon=True).start()
        return job

    def _tell_of_end(self, job: Job) -> None:
        job.wait()
        if not self._is_closed.is_set():
            self._on_end(job)

    def _keep_starting(self) -> None:
        while not self._is_closed.wait(_LOOK_SECONDS):
            with self._lock:
                self._start_waiting()

    def _start_waiting(self) -> None:
        for job in self.jobs:
            if job.phase == Phase.WAITING and not self._is_closed.is_set() and not self.waits_for(job):
                job.start()

    def _require_idle(self) -> None:
        if any(job.is_active for job in self.jobs):
            raise Conflict("A crawl is running. Stop it, or wait for it to end.")


def _host_of(job: Job) -> tuple[str, int | None]:
    return urls.host_and_port(job.plan.start_url)
