"""Keeping Python's cycle collector from eating into a crawl."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """What is loaded by now lives to the end, and a crawl makes few cycles."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """The same for a while, in a process that is not ours."""
    thresholds = gc.get_threshold()
    collect_seldom()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
