"""Running one call of a worker under limits on time and memory, for libraries that a file can derail."""

import os
import pickle
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar, cast

Result = TypeVar("Result")


class OutOfTimeError(Exception):
    """The call was ended at its limit."""


def call_within(function: Callable[[], Result], seconds: int, memory: int) -> Result:
    """Run `function` in a fork of this process, which may grow by `memory` bytes.

    Raises the function's own exception, OutOfTimeError, or MemoryError where the fork crashed, which is how
    compiled code takes a refused allocation. A fork starts in a millisecond, and gives all its memory back.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.close(reading)
        _answer(function, seconds, memory, writing)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code:
        raise OutOfTimeError if code == -signal.SIGALRM else MemoryError
    result, error = pickle.loads(answer)
    if error:
        raise error
    return cast("Result", result)


def _answer(function: Callable[[], object], seconds: int, memory: int, pipe: int) -> NoReturn:
    try:
        # Standard input is the pool's socket, and a crashing library writes to standard error.
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Only Linux tells a process's size this way. A lower limit that is set already stays.
        with suppress(OSError, ValueError):
            used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_DATA, (used + memory, used + memory))
        try:
            answer = pickle.dumps((function(), None))
        except Exception as error:
            answer = pickle.dumps((None, error))
        with os.fdopen(pipe, "wb") as file:
            file.write(answer)
        os._exit(0)
    finally:
        os._exit(1)
