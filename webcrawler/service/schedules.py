"""Repeating crawls at set times. A run that fell due while the service was off is made when it starts."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.service.folder_settings import Event, Schedule, editing_settings, read_settings
from webcrawler.service.job_queue import JobQueue
from webcrawler.service.library import Library
from webcrawler.service.plans import Plan
from webcrawler.service.refusals import BadRequest
from webcrawler.service.repeats import arguments_of, can_repeat, secrets_of
from webcrawler.service.webhooks import tell_of_failure
from webcrawler.store.records import timestamp

_LOOK_SECONDS = 20


class Timetable:
    def __init__(self, library: Library, queue: JobQueue) -> None:
        self._library = library
        self._queue = queue
        #: By folder, the plans of the schedules that sign in. They are in memory alone.
        self.signed_in: dict[Path, Plan] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        is_over = threading.Event()

        def keep_looking() -> None:
            self.run_due(datetime.now(UTC))
            while not is_over.wait(_LOOK_SECONDS):
                self.run_due(datetime.now(UTC))

        threading.Thread(target=keep_looking, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()

    def lacks_secrets(self, folder: Path, schedule: Schedule) -> bool:
        return bool(secrets_of(schedule.options)) and folder not in self.signed_in

    def run_due(self, now: datetime) -> None:
        for folder in self._library.folders():
            with suppress(CrawlError):  # a damaged or unwritable file, which the folder's screens name
                schedule = read_settings(folder).schedule
                if schedule and schedule.next_at <= now:
                    self._run(folder, now)

    def _run(self, folder: Path, now: datetime) -> None:
        with editing_settings(folder) as settings:
            if not (schedule := settings.schedule):
                return
            interval = timedelta(hours=schedule.hours)
            schedule.next_at += interval * ((now - schedule.next_at) // interval + 1)
            settings.last_run = Event(at=timestamp(), text="Started")
        try:
            self._queue.submit(self._plan(folder, schedule), folder)
        except BadRequest as refusal:
            with editing_settings(folder) as settings:
                settings.last_run = Event(at=timestamp(), text=refusal.detail, is_failure=True)
            tell_of_failure(folder, schedule.options["start_url"], refusal.detail)

    def _plan(self, folder: Path, schedule: Schedule) -> Plan:
        if self.lacks_secrets(folder, schedule):
            raise BadRequest("The crawl signs in, and the service has restarted. Enter its password again.")
        if not can_repeat(schedule.options, folder):
            raise BadRequest("The crawl's list of URLs is gone from its folder.")
        return self.signed_in.get(folder) or Plan.parse(arguments_of(schedule.options, folder))
