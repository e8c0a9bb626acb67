"""Starting one of our modules in a process of its own.

multiprocessing would import the user's main script again, and its workers outlive a `kill -9`.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

_SOCKET_BUFFER = 1 << 21

_started_ahead: list[tuple[socket.socket, subprocess.Popen[bytes]]] = []


def start_worker(*preloaded: str) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    """A worker's channel and process. It imports the modules `preloaded` while it waits for its function."""
    if _started_ahead:
        return _started_ahead.pop()
    channel, theirs = socket.socketpair()
    with theirs:
        for end in channel, theirs:
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        return channel, start_module(
            "webcrawler.workers.worker", preloaded, stdin=theirs, stdout=subprocess.DEVNULL
        )


@contextmanager
def worker_started_ahead(*preloaded: str) -> Iterator[None]:
    """Have the first worker start up while this process still does."""
    _started_ahead.append(start_worker(*preloaded))
    try:
        yield
    finally:
        dismiss_unused_worker()


def dismiss_unused_worker() -> None:
    while _started_ahead:
        channel, process = _started_ahead.pop()
        with channel, process:
            process.kill()


def start_module(
    module: str, arguments: Sequence[str] = (), environment: Mapping[str, str] = os.environ, **streams: Any
) -> subprocess.Popen[bytes]:
    """`streams` are Popen's. The module must end when its standard input does, and so outlives nothing."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**environment, "PYTHONPATH": os.pathsep.join(sys.path)},  # scrapyd imports us from an egg
        start_new_session=True,  # a terminal's Ctrl-C is for this process alone
        **streams,
    )
