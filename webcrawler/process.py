"""Setting up the Python process that a command runs in."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def fill_closed_streams() -> None:
    """Python has None for a standard stream that the shell closed."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))


def collect_seldom() -> None:
    """Run the cycle collector less. What is loaded by now lives to the end, and a crawl makes few cycles."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    gc.enable()


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """The same for a while, in a process that is not ours."""
    thresholds, was_enabled = gc.get_threshold(), gc.isenabled()
    collect_seldom()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
        if not was_enabled:
            gc.disable()
