"""The pool, for code that is not a coroutine."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from threading import Thread
from typing import Any, TypeVar

from webcrawler.errors import CrawlError
from webcrawler.workers.pool import WorkerDiedError, WorkerPool, spare_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 8
_BATCHES_FOR_A_WORKER = 4


def call_in_worker(function: Callable[..., Result], *arguments: Any) -> Result:
    """Raises the function's own exception, or CrawlError."""
    with _pool_in_a_thread(function, 1) as submit:
        return submit(*arguments).result()


def map_on_every_core(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. This process takes a batch too, whenever the workers have enough. Raises CrawlError."""
    items, most = iter(items), _BATCHES_FOR_A_WORKER * spare_cores()
    results: deque[Future[list[Result]]] = deque()
    with _pool_in_a_thread(partial(_map, function), spare_cores()) as submit:
        while batch := list(islice(items, _BATCH)):
            if sum(not result.done() for result in results) < most:
                results.append(submit(batch))
            else:
                results.append(Future())
                results[-1].set_result(_map(function, batch))
            while results and (results[0].done() or len(results) > 4 * most):
                yield from results.popleft().result()
        for result in results:
            yield from result.result()


def _map(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return list(map(function, items))


@contextmanager
def _pool_in_a_thread(function: Callable[..., Result], size: int) -> Iterator[Callable[..., Future[Result]]]:
    pool, loop, is_over = WorkerPool(function, size, patience=1), asyncio.new_event_loop(), asyncio.Event()

    async def call(*arguments: Any) -> Result:
        return await pool.submit(*arguments)

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner, closing(pool):
            runner.run(is_over.wait())

    thread = Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield lambda *arguments: asyncio.run_coroutine_threadsafe(call(*arguments), loop)
    except WorkerDiedError:
        raise CrawlError("The report's process ended before it had an answer. Try again.") from None
    finally:
        loop.call_soon_threadsafe(is_over.set)
        thread.join()
