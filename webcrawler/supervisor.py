"""Running a crawl's background tasks, and remembering what ended it early."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack
from typing import Any, TypeVar

from webcrawler.errors import CrawlClosingError, CrawlError

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_SECONDS_BETWEEN_LOOKS = 0.2  # Scrapy sends no signal when it begins to close


class Supervisor(ExitStack):
    """`interrupt` stops the engine. Closing this ends the tasks, and frees what was pushed on it."""

    def __init__(
        self, interrupt: Callable[[], object] = lambda: None, is_closing: Callable[[], bool] = lambda: False
    ) -> None:
        super().__init__()
        #: What ended the crawl early, or kept it from writing its results.
        self.failure: CrawlError | None = None
        self._interrupt, self._is_closing = interrupt, is_closing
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

    async def unless_closing(self, work: Awaitable[Result]) -> Result:
        """For a request in hand whose `work` needs other requests. Raises CrawlClosingError.

        A closing engine sends no more requests, yet waits for those in hand, so the two would wait for ever.
        """
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
                if self._is_closing():
                    raise CrawlClosingError("the crawl is closing")
            return task.result()
        finally:
            task.cancel()

    def fail(self, error: CrawlError) -> None:
        """Interrupt the crawl, so that the same command resumes it, and have it exit non-zero."""
        if not self.failure:
            self.failure = error
            self._interruption = self._interrupt()  # a task lives only while something holds it

    def cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
