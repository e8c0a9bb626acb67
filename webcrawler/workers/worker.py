"""A worker process. Its standard input is a socket that brings one function, and then its calls.

Its arguments name modules to import meanwhile.
"""

import gc
import os
import pickle
import select
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from webcrawler.process import collect_seldom


def main() -> None:
    with socket.socket(fileno=sys.stdin.fileno()) as channel, suppress(EOFError, OSError, pickle.PickleError):
        threading.Thread(target=_exit_on_hangup, args=[channel], daemon=True).start()
        gc.disable()
        for name in sys.argv[1:]:
            import_module(name)
        messages = _messages(channel)
        function = next(messages)
        collect_seldom()
        for arguments in messages:
            try:
                answer = pickle.dumps((function(*arguments), None))
            except Exception as error:
                answer = pickle.dumps((None, error))
            channel.sendall(len(answer).to_bytes(4) + answer)


def _messages(channel: socket.socket) -> Iterator[Any]:
    """Each comes after its length. Left to find the end, pickle would copy all that waits, every time."""
    stream = channel.makefile("rb", buffering=1 << 16)
    while True:
        yield pickle.loads(stream.read(int.from_bytes(stream.read(4))))


def _exit_on_hangup(channel: socket.socket) -> None:
    """Also in the middle of a long call."""
    poll = select.poll()
    poll.register(channel, select.POLLHUP)
    poll.poll()
    os._exit(0)


if __name__ == "__main__":
    main()
