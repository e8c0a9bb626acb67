"""The pool, for code that is not a coroutine."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from itertools import chain, islice
from threading import Thread
from typing import Any, TypeVar

from webcrawler.errors import CrawlError
from webcrawler.workers.pool import WorkerDiedError, WorkerPool, spare_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_ITEMS, _BATCH_BYTES = 32, 100_000
_HUGE_BYTES = 200_000
_BATCHES_FOR_A_WORKER = 10  # so that none runs dry while this process is busy
_LONG_HEAD_START = 60  # batches


def call_in_worker(function: Callable[..., Result], *arguments: Any) -> Result:
    """Raises the function's own exception, or CrawlError."""
    with _pool_in_a_thread(function, 1) as submit:
        return submit(*arguments).result()


def map_on_every_core(
    function: Callable[[list[Item]], list[Result]],
    items: Iterable[Item],
    size: Callable[[Item], int],
    *,
    is_read_late: bool = False,
) -> Iterator[Result]:
    """A result for each item, in order. `function` gets them in batches.

    The workers start at once, so the caller may do other work before it reads on. With `is_read_late` that is
    much work, and they get a longer head start.

    This process takes a batch too, whenever the workers have enough. A process keeps the memory that a huge
    item took, so those that stand out by `size` are all done here. Raises CrawlError.
    """
    results = _map_batches(function, _batches(items, size), _LONG_HEAD_START if is_read_late else 0)
    next(results)
    return chain.from_iterable(results)


def _map_batches(
    function: Callable[[list[Item]], list[Result]],
    batches: Iterator[tuple[list[Item], bool]],
    head_start: int,
) -> Iterator[list[Result]]:
    """First an empty list, once the workers have their head start."""
    most = _BATCHES_FOR_A_WORKER * spare_cores()
    head_start = max(head_start, 2 * most)
    results: deque[Future[list[Result]]] = deque()
    sent: dict[Future[list[Result]], list[Item]] = {}

    def done_here(batch: list[Item]) -> Future[list[Result]]:
        result: Future[list[Result]] = Future()
        result.set_result(function(batch))
        return result

    def take(batch: list[Item], *, here: bool) -> None:
        results.append(done_here(batch) if here else submit(batch))
        sent[results[-1]] = batch

    with _pool_in_a_thread(function, spare_cores()) as submit:
        for batch, stands_out in islice(batches, head_start):
            take(batch, here=stands_out)
        yield []
        for batch, stands_out in batches:
            sent = {result: its for result, its in sent.items() if not result.done()}
            take(batch, here=stands_out or len(sent) >= most)
            while results and (results[0].done() or len(results) > head_start + 2 * most):
                yield results.popleft().result()
        # Rather than wait, this process does the last batches too, from the other end.
        last = [result if result.done() else done_here(sent[result]) for result in reversed(results)]
        yield from (result.result() for result in reversed(last))


def _batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[tuple[list[Item], bool]]:
    """Each takes about as long as the next. It comes with whether its last item stands out."""
    batch: list[Item] = []
    held = total = 0
    for count, item in enumerate(items):
        batch.append(item)
        held += (its_size := size(item))
        if held >= _BATCH_BYTES or len(batch) == _BATCH_ITEMS:
            yield batch, its_size > _HUGE_BYTES and its_size * count >= 10 * total
            batch, held = [], 0
        total += its_size
    if batch:
        yield batch, False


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
