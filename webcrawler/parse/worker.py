"""The reading process: jobs come in on standard input, a socket, and readings go back on it."""

import pickle
import signal
import socket
import sys
from contextlib import suppress

from webcrawler.garbage import collect_seldom
from webcrawler.parse.messages import Job, Reading
from webcrawler.parse.page import PageReader

_LONGEST_READ_SECONDS = 30


def main() -> None:
    # The end of the socket is this process's only cue to leave, so it outlives no crawl, however that ends.
    with socket.socket(fileno=sys.stdin.fileno()) as channel, suppress(EOFError, OSError, pickle.PickleError):
        jobs = channel.makefile("rb", buffering=1 << 18)
        reader = PageReader(pickle.load(jobs))
        collect_seldom()
        while True:
            answer = pickle.dumps(tuple(_read(reader, Job(*pickle.load(jobs)))))
            channel.sendall(len(answer).to_bytes(4) + answer)


def _read(reader: PageReader, job: Job) -> Reading:
    signal.alarm(_LONGEST_READ_SECONDS)  # ends the process, which stops even a parser that is stuck in C
    try:
        return reader.read_page(job)
    except Exception as error:
        return Reading(error=f"the page could not be read: {type(error).__name__}")
    finally:
        signal.alarm(0)
