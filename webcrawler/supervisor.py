"""Running a crawl's background tasks, and remembering what ended it early."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any

from webcrawler.errors import CrawlError

logger = logging.getLogger(__name__)


class Supervisor(ExitStack):
    """`interrupt` stops the engine. Closing this ends the tasks, and frees what was pushed on it."""

    def __init__(self, interrupt: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        #: What ended the crawl early, or kept it from writing its results.
        self.failure: CrawlError | None = None
        self._interrupt = interrupt
        self._tasks: set[asyncio.Task[None]] = set()

    def run(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` beside the crawl, until that ends. If it fails, so does the crawl."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            if not isinstance(error, CrawlError):
                logger.error("A task of the crawl failed", exc_info=error)
            self.fail(error if isinstance(error, CrawlError) else CrawlError(f"The crawl failed: {error!r}."))

    def fail(self, error: CrawlError) -> None:
        """Interrupt the crawl, so that the same command resumes it, and have it exit non-zero."""
        if not self.failure:
            self.failure = error
            self._interruption = self._interrupt()  # a task lives only while something holds it

    def cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
